# The Python package. A file that needs pandas or Jupyter reports a skip where they are missing.
foreach(name queries frames recording repeated notebook)
  warpglass_python_test(python_${name}_test.py)
  set_property(TEST python_${name}_test PROPERTY SKIP_RETURN_CODE 77)
endforeach()
