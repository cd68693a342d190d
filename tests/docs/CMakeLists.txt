warpglass_python_test(pages_test.py)
warpglass_python_test(tutorial_test.py)
