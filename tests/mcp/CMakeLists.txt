warpglass_test(mcp USES wg_mcp)
warpglass_python_test(mcp_client_test.py)
set_property(TEST mcp_client_test PROPERTY SKIP_RETURN_CODE 77)
