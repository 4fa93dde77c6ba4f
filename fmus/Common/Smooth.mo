within Common;
package Smooth "Rounded corners: they raise no events and keep the solver's steps long"
  function positive "max(x, 0), rounded; it lies width/2 above the corner"
    input Real x "Argument";
    input Real width "Width of the rounding, in the unit of x";
    output Real y "Result, always above zero";
  algorithm
    y := 0.5*(x + sqrt(x*x + width*width));
    annotation(Inline = true);
  end positive;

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
end Smooth;
