within ElectricCar;
package Smooth "Rounded corners: they raise no events and keep the solver's steps long"
  function positive "max(x, 0), rounded; it lies width/2 above the corner"
    input Real x "Argument";
    input Real width "Width of the rounding, in the unit of x";
    output Real y "Result, always above zero";
  algorithm
    y := 0.5*(x + sqrt(x*x + width*width));
    annotation(Inline = true);
  end positive;

  function ramp "Exactly 0 for a negative x, then a parabola, and x - width/2 above width"
    input Real x "Argument";
    input Real width "Length of the parabola, in the unit of x";
    output Real y "Result";
  protected
    Real z = min(max(x, 0), width) "Position on the parabola";
  algorithm
    y := z*z/(2*width) + max(x - width, 0);
  end ramp;

  function step "0 below -width, 1 above width, and a cubic between"
    input Real x "Argument";
    input Real width "Half the width of the transition, in the unit of x";
    output Real y "Result";
  protected
    Real z = min(max(x/width, -1), 1) "Position in the transition";
  algorithm
    y := 0.5 + z*(0.75 - 0.25*z*z);
  end step;

  function root "sign(x)*sqrt(abs(x)), with a finite slope at zero"
    input Real x "Argument";
    input Real width "Size of the linear zone, in the unit of x";
    output Real y "Result";
  algorithm
    y := x/sqrt(sqrt(x*x + width*width));
    annotation(Inline = true);
  end root;

  function share "x, cut off at 0 and 1; for commands, whose corners the solver never crosses"
    input Real x "Argument";
    output Real y "Result";
  algorithm
    y := min(max(x, 0), 1);
    annotation(Inline = true);
  end share;
  annotation(Icon(graphics = {
    Rectangle(extent = {{-100, -100}, {100, 100}}, lineColor = {150, 150, 150},
      fillColor = {245, 245, 245}, fillPattern = FillPattern.Solid)}));
end Smooth;
