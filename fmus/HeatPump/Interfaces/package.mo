within HeatPump;
package Interfaces "Connectors"
end Interfaces;
