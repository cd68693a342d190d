// Makes a program look as if it held a Python that the probe does not know.
__attribute__((visibility("default"))) const char* Py_GetVersion(void) { return "3.9.18 (main)"; }
