# Through the executable: conda-forge's DuckDB does not load beside the system's shared libstdc++.
warpglass_test(sql USES wg_sql wg_analysis NEEDS warpglass LABEL cli)
