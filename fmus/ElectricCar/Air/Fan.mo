within ElectricCar.Air;
model Fan "Outdoor air that a fan and the car's own speed push through a shutter and a coil"
  extends OutdoorAir(velocity = clear_velocity/sqrt(1 + coil_share*(coil_resistance - 1)));
  parameter Units.VolumeFlowRate rated_flow "At full speed, at rest and without frost";
  parameter Units.Power rated_power "At full speed";
  parameter Units.Ratio ram_share = 0.12 "Face velocity over the car's speed (assumed)";
  parameter Units.Ratio coil_share = 0.3 "The clear coil's, of all pressure losses (assumed)";
  parameter Units.Velocity draught = 0.05 "Stands for free convection (assumed)";
  input Units.Ratio speed "Share of full speed";
  input Units.Velocity vehicle_speed "Speed through the air";
  input Units.Ratio shutter "1 is open. At 0 it is shut, and the fan stands";
  input Units.Ratio coil_resistance "Over that of the clear coil";
  Units.Power power = rated_power*(shutter*speed)^3 "Electric power";
  Units.Velocity clear_velocity = sqrt(draught^2
    + shutter^2*((speed*rated_flow/face_area)^2 + (ram_share*vehicle_speed)^2))
    "Without frost; the pressures of fan and driving add up";
end Fan;
