within HeatPump;
package Components "Parts of the refrigerant circuit and of the air path"
end Components;
