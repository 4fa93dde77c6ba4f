within;
package ElectricCar "The thermal systems of an electric car: CO2 circuits, air paths and the cabin"
  import ElectricCar.Media.CO2;
  import ElectricCar.Media.MoistAir;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}),
    Documentation(info = "<html>
<p>Start with <b>Examples</b>. <b>Plants</b> holds the models that are exported as FMUs, and
<b>Circuits</b> the refrigerant circuits behind them. The library needs no other library.</p>
<ul>
<li>Classes are in UpperCamelCase and functions in lowerCamelCase. Variables, parameters and
instances are whole words in snake_case, like the signals of a scenario.</li>
<li>Refrigerant, air, coolant and heat pass between components through the connectors of
<b>Interfaces</b>. Commands and weather are inputs, bound where a component is declared.</li>
<li>Along a refrigerant path, volumes alternate with valves, and each port has one connection. A
branch starts at a tap of a volume. So there are no systems of equations.</li>
<li>There are no events. <b>Smooth</b> rounds corners, by the amounts in <b>Widths</b>.</li>
<li>Each parameter says whether it is calibrated, or else assumed or an estimate.</li>
</ul></html>"));
end ElectricCar;
