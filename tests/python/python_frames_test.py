"""Tables as pandas and Arrow."""

import unittest

from support import FAST, SLOW, run_with_clients

import warpglass

QUERY = """SELECT * FROM (VALUES
  (9007199254740993, 1.0::DOUBLE, true, 'a', NULL, 1::HUGEINT, {'x': [1]}),
  (NULL, 'nan'::DOUBLE, NULL, NULL, NULL, 1::HUGEINT << 70, NULL)
) AS t(start_ns, share, flag, name, unknown, huge, nested)"""


class Frames(unittest.TestCase):
    def test_pandas_keeps_nanoseconds_exact_beside_nulls(self):
        frame = warpglass.open(FAST).sql(QUERY).to_pandas()
        self.assertEqual(
            [str(each) for each in frame.dtypes],
            ["Int64", "float64", "boolean", "string", "object", "string", "string"],
        )
        self.assertEqual(int(frame["start_ns"][0]), 2**53 + 1)
        self.assertEqual(list(frame.isna().sum()), [1, 1, 1, 1, 2, 0, 1])

    def test_arrow_does_too(self):
        table = warpglass.open(FAST).sql(QUERY).to_arrow()
        self.assertEqual(
            [str(each) for each in table.schema.types],
            ["int64", "double", "bool", "string", "null", "string", "string"],
        )
        self.assertEqual(table["start_ns"].to_pylist(), [2**53 + 1, None])
        self.assertEqual(table["huge"].to_pylist(), ["1", str(2**70)])
        self.assertEqual(table["nested"].to_pylist(), ["{'x': [1]}", None])

    def test_an_empty_view_has_the_types_of_a_full_one(self):
        trace = warpglass.open(FAST)
        full, empty = trace.view("kernels"), trace.view("kernels", kernel="none")
        self.assertEqual(empty.to_arrow().schema, full.to_arrow().schema)
        self.assertEqual(dict(empty.to_pandas().dtypes), dict(full.to_pandas().dtypes))
        self.assertEqual(len(empty.to_pandas()), 0)

    def test_every_table_of_a_report_converts_with_its_values(self):
        trace = warpglass.open(SLOW)
        reports = [trace.summary(), trace.explain("relax=2x"), trace.diff(FAST, fail_above=1)]
        tables = [each for report in reports for each in report.values() if isinstance(each, list)]
        self.assertGreater(len(tables), 20)
        for table in tables:
            self.assertEqual(table.to_arrow().to_pylist(), table)
            self.assertEqual(table.to_pandas().shape, (len(table), len(table.columns)))


if __name__ == "__main__":
    run_with_clients()
    unittest.main()
