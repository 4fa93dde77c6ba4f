within ElectricCar.Media.CO2;
package Fit "Written by scripts/generate_co2.py from CoolProp (Span and Wagner, 1996); do not edit"
  constant Units.SpecificEnergy liquid_scale = 60000 "Scale of the liquid's series";
  constant Units.SpecificEnergy vapour_scale = 130000 "Scale of the vapour's series";
  constant Units.SpecificEnergy bubble_rounding = 500 "Half-width of the corner";
  constant Units.SpecificEnergy dew_rounding = 1000 "Half-width of the corner";

  record Isobar "Coefficients at one pressure, in SI units; a slope is by ln(pressure)"
    Real pressure;
    Real bubble_enthalpy;
    Real dew_enthalpy;
    Real temperature_bubble;
    Real temperature_dome;
    Real temperature_liquid1;
    Real temperature_liquid2;
    Real temperature_liquid3;
    Real temperature_vapour1;
    Real temperature_vapour2;
    Real temperature_vapour3;
    Real temperature_vapour4;
    Real volume_bubble;
    Real volume_dome;
    Real volume_liquid1;
    Real volume_liquid2;
    Real volume_liquid3;
    Real volume_vapour1;
    Real volume_vapour2;
    Real volume_vapour3;
    Real volume_vapour4;
    Real bubble_enthalpy_slope;
    Real dew_enthalpy_slope;
    Real volume_bubble_slope;
    Real volume_dome_slope;
    Real volume_liquid1_slope;
    Real volume_liquid2_slope;
    Real volume_liquid3_slope;
    Real volume_vapour1_slope;
    Real volume_vapour2_slope;
    Real volume_vapour3_slope;
    Real volume_vapour4_slope;
  end Isobar;

  function isobar "All that depends on pressure alone, to be shared by the states at it"
    input Units.Pressure pressure "Pressure";
    output Isobar line "Coefficients";
  protected
    Real bounded = max(pressure, 1e4) "A solver's trial may be negative";
    Real x = log(bounded/1e6);
    Real f0 = sqrt((x - 0.182321556794)^2 + 0.64);
    Real d0 = (x - 0.182321556794)/f0;
    Real f1 = sqrt((x - 1.09861228867)^2 + 0.25);
    Real d1 = (x - 1.09861228867)/f1;
    Real f2 = sqrt((x - 1.60943791243)^2 + 0.0625);
    Real d2 = (x - 1.60943791243)/f2;
    Real f3 = sqrt((x - 1.8405496334)^2 + 0.0144);
    Real d3 = (x - 1.8405496334)/f3;
    Real f4 = sqrt((x - 1.9315214116)^2 + 0.0025);
    Real d4 = (x - 1.9315214116)/f4;
    Real f5 = sqrt((x - 1.97408102602)^2 + 0.0004);
    Real d5 = (x - 1.97408102602)/f5;
    Real f6 = sqrt((x - 2.01490302054)^2 + 0.0025);
    Real d6 = (x - 2.01490302054)/f6;
    Real f7 = sqrt((x - 2.1400661635)^2 + 0.0225);
    Real d7 = (x - 2.1400661635)/f7;
    Real f8 = sqrt((x - 2.3978952728)^2 + 0.09);
    Real d8 = (x - 2.3978952728)/f8;
  algorithm
    line.pressure := bounded;
    line.bubble_enthalpy := 197002.6082 +22123.31277*x +13821.26891*f0 +16079.05282*f1
      +23480.4313*f2 +27520.10293*f3 +105907.3279*f4 -212665.1484*f5 +13399.02686*f6 -6773.154345*f7
      -574.1313374*f8;
    line.dew_enthalpy := 407536.6585 +4569.637713*x -4294.822859*f0 -14468.23713*f1 -30998.38865*f2
      -43314.05139*f3 -142981.6188*f4 +224663.5482*f5 -2601.549364*f6 +6047.888957*f7
      +1720.248185*f8;
    line.temperature_bubble := 249.2594779 +20.38806062*x +6.100081824*f0 +1.638986381*f1
      +7.544732078*f2 -11.58906551*f3 +17.53198919*f4 -14.38843239*f5 -3.507111945*f6
      -2.594115012*f7 -2.877578395*f8;
    line.temperature_dome := -0.0002878469012 +0.0001648935885*x -3.537610578e-06*f0
      +1.912059989e-05*f1 -4.775865754e-05*f2 +0.0001177234201*f3 -0.0002170481766*f4
      +0.0002709462122*f5 +0.0001156105526*f6 +1.014710162e-05*f7 -0.0001001314576*f8;
    line.temperature_liquid1 := -42.44723492 -18.05120021*x +28.79283926*f0 -9.605029538*f1
      -12.30954113*f2 +32.77097455*f3 -64.3387819*f4 +73.92067886*f5 -52.47785571*f6 +30.18344546*f7
      -10.32207473*f8;
    line.temperature_liquid2 := 41.85929008 -1.050616517*x -20.84789816*f0 +30.75027121*f1
      -33.76545509*f2 +114.9349868*f3 -125.368101*f4 +15.3549543*f5 -41.47715896*f6 +48.07696936*f7
      -9.173904979*f8;
    line.temperature_liquid3 := 35.66243834 +54.7376249*x -75.49360923*f0 -2.480582007*f1
      +120.1034838*f2 -277.3178776*f3 +565.6132882*f4 -575.4755707*f5 +350.9035216*f6
      -226.1301727*f7 +70.60432982*f8;
    line.temperature_vapour1 := 107.136159 +7.331168821*x -14.36839249*f0 +46.17056567*f1
      -47.6595598*f2 -44.56297896*f3 +194.1244161*f4 -121.9314652*f5 +23.57202215*f6 -14.01018562*f7
      -14.31789155*f8;
    line.temperature_vapour2 := -66.32325398 +0.5472033122*x +16.16998676*f0 -117.6260908*f1
      +119.8192047*f2 +28.37863843*f3 -230.0988523*f4 +270.8293212*f5 -134.396911*f6 +51.37183754*f7
      +14.76057511*f8;
    line.temperature_vapour3 := -281.9415063 +95.05130157*x -56.86847216*f0 +172.1852996*f1
      -370.2806148*f2 -388.6302189*f3 -39.25499688*f4 +423.8415359*f5 +357.3592618*f6
      -81.84409871*f7 +80.4458785*f8;
    line.temperature_vapour4 := 564.4371504 -211.5046419*x +115.9278285*f0 -348.0920985*f1
      +511.2457315*f2 +691.2925359*f3 -1137.739023*f4 +225.2238742*f5 -409.1101779*f6
      +129.9627594*f7 +1.033501016*f8;
    line.volume_bubble := 0.001411688003 -9.390251576e-05*x +3.056890896e-05*f0 +8.587042902e-05*f1
      +0.0002123193697*f2 +0.0003430319738*f3 +0.001365432963*f4 -0.002665406539*f5
      +0.0004041106815*f6 +3.093676003e-05*f7 +4.947918624e-05*f8;
    line.volume_dome := 0.143846389 -0.00483359636*x +0.002810429951*f0 -0.0004232293642*f1
      -0.005567155951*f2 -0.004721235386*f3 -0.05306993205*f4 +0.007840373728*f5 +0.01141621177*f6
      +0.01160124853*f7 +0.01139790662*f8;
    line.volume_liquid1 := -1.123425801e-05 -1.070658736e-05*x -1.860437245e-06*f0
      +9.941817327e-06*f1 +2.374898201e-05*f2 -9.424260705e-06*f3 +6.029310202e-05*f4
      -2.851428153e-05*f5 -4.165735779e-05*f6 -2.492581014e-05*f7 -3.478355066e-06*f8;
    line.volume_liquid2 := -0.0002234543906 +5.732830537e-05*x -6.871531129e-06*f0
      -8.974564788e-05*f1 -0.0001702411472*f2 -0.0004571698416*f3 -0.001711390046*f4
      +0.004383040022*f5 -0.001329078787*f6 -0.0003133171629*f7 -0.0002354592172*f8;
    line.volume_liquid3 := -0.0007198362713 +0.0001626932368*x -1.029686412e-05*f0
      -4.491887427e-05*f1 -0.0002206033537*f2 +0.0001140061053*f3 -0.0001519685627*f4
      -0.001522577813*f5 +0.001305853983*f6 +0.0004815621426*f7 +0.0002275748357*f8;
    line.volume_vapour1 := 25617.27006 -3078.585429*x -281.1967922*f0 +1788.880448*f1
      +96.10066781*f2 -827.3073896*f3 -2687.648261*f4 -319.4610671*f5 +4817.119558*f6
      -6718.622138*f7 -431.0513242*f8;
    line.volume_vapour2 := 14664.13504 -352.5135527*x -989.2046203*f0 -4145.958506*f1
      -3544.410005*f2 -1791.682034*f3 -1379.946324*f4 +253.6853195*f5 +3118.707948*f6
      +731.8603469*f7 +6764.844312*f8;
    line.volume_vapour3 := 5606.223848 -765.1017572*x -217.3265627*f0 +400.2642764*f1 -239.020345*f2
      -701.0164807*f3 -1277.585514*f4 -810.3958469*f5 +318.2667092*f6 -2443.751349*f7
      -1027.730077*f8;
    line.volume_vapour4 := 6880.710994 +6772.196456*x +8117.325331*f0 +6089.113551*f1
      +3896.840527*f2 +2606.349127*f3 +1842.021158*f4 +1939.309471*f5 +2500.837376*f6
      +810.7530174*f7 +1940.793323*f8;
    line.bubble_enthalpy_slope := 22123.31277 +13821.26891*d0 +16079.05282*d1 +23480.4313*d2
      +27520.10293*d3 +105907.3279*d4 -212665.1484*d5 +13399.02686*d6 -6773.154345*d7
      -574.1313374*d8;
    line.dew_enthalpy_slope := 4569.637713 -4294.822859*d0 -14468.23713*d1 -30998.38865*d2
      -43314.05139*d3 -142981.6188*d4 +224663.5482*d5 -2601.549364*d6 +6047.888957*d7
      +1720.248185*d8;
    line.volume_bubble_slope := -9.390251576e-05 +3.056890896e-05*d0 +8.587042902e-05*d1
      +0.0002123193697*d2 +0.0003430319738*d3 +0.001365432963*d4 -0.002665406539*d5
      +0.0004041106815*d6 +3.093676003e-05*d7 +4.947918624e-05*d8;
    line.volume_dome_slope := -0.00483359636 +0.002810429951*d0 -0.0004232293642*d1
      -0.005567155951*d2 -0.004721235386*d3 -0.05306993205*d4 +0.007840373728*d5 +0.01141621177*d6
      +0.01160124853*d7 +0.01139790662*d8;
    line.volume_liquid1_slope := -1.070658736e-05 -1.860437245e-06*d0 +9.941817327e-06*d1
      +2.374898201e-05*d2 -9.424260705e-06*d3 +6.029310202e-05*d4 -2.851428153e-05*d5
      -4.165735779e-05*d6 -2.492581014e-05*d7 -3.478355066e-06*d8;
    line.volume_liquid2_slope := 5.732830537e-05 -6.871531129e-06*d0 -8.974564788e-05*d1
      -0.0001702411472*d2 -0.0004571698416*d3 -0.001711390046*d4 +0.004383040022*d5
      -0.001329078787*d6 -0.0003133171629*d7 -0.0002354592172*d8;
    line.volume_liquid3_slope := 0.0001626932368 -1.029686412e-05*d0 -4.491887427e-05*d1
      -0.0002206033537*d2 +0.0001140061053*d3 -0.0001519685627*d4 -0.001522577813*d5
      +0.001305853983*d6 +0.0004815621426*d7 +0.0002275748357*d8;
    line.volume_vapour1_slope := -3078.585429 -281.1967922*d0 +1788.880448*d1 +96.10066781*d2
      -827.3073896*d3 -2687.648261*d4 -319.4610671*d5 +4817.119558*d6 -6718.622138*d7
      -431.0513242*d8;
    line.volume_vapour2_slope := -352.5135527 -989.2046203*d0 -4145.958506*d1 -3544.410005*d2
      -1791.682034*d3 -1379.946324*d4 +253.6853195*d5 +3118.707948*d6 +731.8603469*d7
      +6764.844312*d8;
    line.volume_vapour3_slope := -765.1017572 -217.3265627*d0 +400.2642764*d1 -239.020345*d2
      -701.0164807*d3 -1277.585514*d4 -810.3958469*d5 +318.2667092*d6 -2443.751349*d7
      -1027.730077*d8;
    line.volume_vapour4_slope := 6772.196456 +8117.325331*d0 +6089.113551*d1 +3896.840527*d2
      +2606.349127*d3 +1842.021158*d4 +1939.309471*d5 +2500.837376*d6 +810.7530174*d7
      +1940.793323*d8;
  end isobar;

  function saturationPressure "Vapour pressure, from the triple point to the critical point"
    input Units.Temperature temperature "Temperature";
    output Units.Pressure pressure "Pressure";
  protected
    Real x = 300/temperature - 1;
    Real logarithm;
  algorithm
    logarithm := 15.71905791 -6.742692249*x +1.001703678*x*x -2.015718278*x*x*x;
    pressure := exp(logarithm);
  end saturationPressure;
end Fit;
