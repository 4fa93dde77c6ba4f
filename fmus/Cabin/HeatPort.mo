within Cabin;
connector HeatPort "A temperature, and the heat that flows into the component there"
  Units.Temperature T "Temperature";
  flow Units.Power Q "Heat flow into the component";
end HeatPort;
