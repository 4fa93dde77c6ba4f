package Common "Units and smooth functions that the shipped Modelica libraries share"
end Common;
