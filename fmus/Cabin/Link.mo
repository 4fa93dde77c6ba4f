within Cabin;
model Link "Conduction between two solids, or equal flows of air both ways between two zones"
  input Units.ThermalConductance conductance "Heat flow per kelvin";
  HeatPort a "One side";
  HeatPort b "The other side";
equation
  a.Q = conductance*(a.T - b.T);
  a.Q + b.Q = 0;
end Link;
