package HeatPump "A transcritical CO2 heat pump with secondary throttling, for an electric car"
  import Common.Smooth;
  import Common.Units;
end HeatPump;
