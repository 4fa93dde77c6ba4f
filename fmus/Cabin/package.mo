package Cabin "The passenger compartment of a small electric car, and its HVAC unit"
  // A parameter marked "estimate" is an engineering estimate for a four-seat city car: the
  // geometry and the calibration of the paper's car are not public.
  import Common.Smooth;
  import Common.Units;
end Cabin;
