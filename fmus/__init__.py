"""The Modelica libraries, the FMUs built from them, their plant files and the interfaces."""
