"""The tools over the Model Context Protocol."""

import base64
import importlib
import threading
from typing import Any

import anyio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from apab import __version__
from apab.errors import ApabError
from apab.formats.project_file import Project
from apab.runs.bundle import Run
from apab.runs.records import encode
from apab.tools.dispatcher import Dispatcher, Listener, Outcome
from apab.tools.registry import all_tools
from apab.tools.schema import input_schema, output_schema
from apab.tools.tool import Tool

_INSTRUCTIONS = (
    "Phased-array design. Chain the tools by id: edgefem_run_unit_cell, then pattern_compute with "
    "element=ID, then system_evaluate with design=ID. An argument's name ends in its unit."
)


class ToolServer:
    """Serves one project. Its calls share one run, which opens with the first of them."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._run: Run | None = None
        # The low-level server leaves validation to the dispatcher, which refuses unknown fields.
        self.server: Server[Any] = Server(
            "apab",
            version=__version__,
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    def serve_stdio(self) -> None:
        """Serve until the client closes standard input."""
        threading.Thread(target=_load_physics).start()
        try:
            anyio.run(self._serve_stdio)
        except BaseException as error:
            self.close(error)
            raise
        self.close()

    def close(self, error: BaseException | None = None) -> None:
        if self._run:
            self._run.close(error)

    async def _serve_stdio(self) -> None:
        async with stdio_server() as (reader, writer):
            await self.server.run(reader, writer, self.server.create_initialization_options())

    async def _list_tools(
        self, context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[describe(tool) for tool in all_tools().values()])

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            self._run = self._run or Run(self._project, "mcp")
            outcome = await anyio.to_thread.run_sync(
                Dispatcher(self._run).call, params.name, params.arguments or {}, _Relay(context)
            )
        except ApabError as error:
            return _failure(str(error))
        except OSError as error:
            remedy = "start the server with --config and a project file in a writable folder."
            return _failure(f"The run could not be recorded ({error}); {remedy}")
        return _success(outcome)


class _Relay(Listener):
    """Passes a tool's progress to the client, and the client's cancellation to the tool."""

    def __init__(self, context: ServerRequestContext[Any]) -> None:
        self._session = context.session

    def tool_progressed(self, done: int, total: int) -> None:
        anyio.from_thread.check_cancelled()
        anyio.from_thread.run(self._session.report_progress, done, total)


def describe(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool),
        output_schema=output_schema(tool),
        # Every call is journalled; a tool is read-only if it writes nothing besides its records.
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes,
            destructive_hint=tool.overwrites,
            idempotent_hint=True,
            open_world_hint=False,
        ),
    )


def _success(outcome: Outcome) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=encode(outcome.json).decode())]
    if outcome.png:
        picture = base64.b64encode(outcome.png).decode()
        content.append(types.ImageContent(data=picture, mime_type="image/png"))
    return types.CallToolResult(content=content, structured_content=outcome.json)


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def _load_physics() -> None:
    """Import, while the client is still connecting, what the first call would wait for."""
    for module in ("apab.system", "apab.formats.hdf5"):
        importlib.import_module(module)
