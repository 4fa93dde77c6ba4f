within ElectricCar;
package Cabin "The passenger compartment of a small electric car, and its HVAC unit"
  // A parameter marked "estimate" is an engineering estimate for a four-seat city car: the
  // geometry and the calibration of the paper's car are not public.
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Cabin;
