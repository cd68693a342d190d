"""`warpglass mcp`, as the official MCP client sees it."""

import asyncio
import json
import os
import shutil
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
from support import FAST, SLOW, WARPGLASS, InFolder, printed_json, run_with_clients

MOST_BYTES = 24_000


class Client(InFolder):
    def setUp(self):
        super().setUp()
        shutil.copy(SLOW, "slow.wg")
        shutil.copy(FAST, "fast.wg")

    def converse(self, talk):
        from mcp import ClientSession, StdioServerParameters, stdio_client

        async def run():
            server = StdioServerParameters(command=str(WARPGLASS), args=["mcp"], env=os.environ)
            async with stdio_client(server) as streams, ClientSession(*streams) as session:
                await session.initialize()
                return await talk(session)

        return asyncio.run(run())

    def call(self, tool, *, fails=False, **arguments):
        result = self.converse(lambda session: session.call_tool(tool, arguments))
        text = result.content[0].text
        self.assertEqual(result.isError, fails, text)
        self.assertLessEqual(len(text.encode()), MOST_BYTES)
        return text if fails else json.loads(text)

    def test_it_lists_read_only_tools_with_valid_schemas(self):
        from jsonschema import Draft202012Validator

        tools = self.converse(lambda session: session.list_tools()).tools
        self.assertEqual(
            [each.name for each in tools], ["traces", "explain", "view", "sql", "diff"]
        )
        for tool in tools:
            self.assertTrue(tool.annotations.readOnlyHint)
            Draft202012Validator.check_schema(tool.inputSchema)

    def test_answers_are_those_of_the_commands(self):
        names = {row["name"] for row in self.call("traces")["rows"]}
        self.assertEqual(names, {"slow.wg", "fast.wg"})
        kernels = self.call("view", trace="slow.wg", view="kernels")["rows"]
        self.assertEqual(kernels, printed_json("report", "slow.wg", "--view", "kernels"))
        explained = self.call("explain", trace="slow.wg", limit=500, section="advice")["rows"]
        self.assertEqual(explained, printed_json("explain", "slow.wg")["advice"])
        self.assertTrue(explained)
        counted = self.call("sql", trace="slow.wg", query="SELECT count(*) AS n FROM kernels")
        self.assertEqual(counted["rows"], [{"n": sum(row["calls"] for row in kernels)}])
        compared = self.call("diff", before="slow.wg", after="fast.wg")["report"]
        self.assertEqual(compared["kernels"], printed_json("diff", "slow.wg", "fast.wg")["kernels"])

    def test_a_long_answer_is_cut_and_the_rest_can_be_had(self):
        query = "SELECT range AS n, repeat('x', 900) AS text FROM range(100) ORDER BY n"
        numbers, offset = [], 0
        while offset is not None:
            page = self.call("sql", trace="slow.wg", query=query, offset=offset, limit=500)
            numbers += [row["n"] for row in page["rows"]]
            offset = page.get("next_offset")
            self.assertEqual(bool(page["cut"]), offset is not None)
        self.assertEqual(numbers, list(range(100)))
        long = self.call("sql", trace="slow.wg", query="SELECT repeat('é', 100000) AS text")
        self.assertIn("200000 bytes", long["cut"][0])

    def test_sql_can_neither_write_nor_read_other_files(self):
        Path("notes.txt").write_text("private")
        for query in ["COPY kernels TO 'out.csv'", "SELECT * FROM read_text('notes.txt')"]:
            self.assertNotIn("private", self.call("sql", trace="slow.wg", query=query, fails=True))
        self.assertEqual(sorted(os.listdir()), ["fast.wg", "notes.txt", "slow.wg"])

    def test_a_mistake_is_answered_with_what_there_is(self):
        self.assertIn("fast.wg", self.call("explain", fails=True))
        self.assertIn("kernels", self.call("view", trace="slow.wg", view="kernals", fails=True))
        self.assertIn("what_if", self.call("explain", trace="slow.wg", whatif="a", fails=True))


if __name__ == "__main__":
    run_with_clients()
    unittest.main()
