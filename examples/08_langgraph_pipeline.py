"""The steps of `apab run` as LangGraph nodes, with a checkpoint in SQLite after each.

    python examples/08_langgraph_pipeline.py [FILE]

Kill it midway and run it again: it goes on from the first step that had not finished.
"""

import argparse
import hashlib
import operator
import sys
from itertools import pairwise
from typing import Annotated, TypedDict

from apab.errors import ApabError
from apab.extras import install_remedy
from apab.formats.project_file import Project
from apab.pipeline import conclude, plan
from apab.runs.bundle import Run
from apab.runs.footprint import current_digest
from apab.tools.dispatcher import Outcome

try:
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph
    from langsmith import tracing_context
except ModuleNotFoundError:
    sys.exit(f"This example {install_remedy('langgraph')}")


class State(TypedDict):
    done: Annotated[list[list], operator.add]
    """Each finished step's outcome, as plain data that a checkpoint can hold."""
    report: str
    requirements_met: bool


def outcomes(state):
    return [Outcome.recorded(*saved) for saved in state["done"]]


def build_graph(run):
    def node(step):
        def take(state):
            outcome = step.take(run, outcomes(state))
            return {"done": [[step.tool, outcome.json, outcome.png, outcome.duration_s]]}

        return take

    def report(state):
        conclusion = conclude(run, outcomes(state))
        return {"report": str(conclusion.report), "requirements_met": conclusion.requirements_met}

    nodes = {step.name: node(step) for step in plan(run.project.config)} | {"conclude": report}
    graph = StateGraph(State)
    for name, action in nodes.items():
        graph.add_node(name, action)
    for before, after in pairwise([START, *nodes, END]):
        graph.add_edge(before, after)
    return graph


def thread_of(run):
    """Earlier steps stand only for the same settings, the same files and the same code."""
    config = run.project.config
    named = config.array.files().values() if config.array else ()
    files = [current_digest(run.project.folder / path) for path in named]
    basis = config.model_dump_json(), files, run.manifest.dependency_versions
    return hashlib.sha256(repr(basis).encode()).hexdigest()


def main(file):
    with (
        Run(Project.load(file), "langgraph") as run,
        # Checkpoints hold the design, so they stay where no tool or export reads.
        SqliteSaver.from_conn_string(str(run.workspace.private / "checkpoints.sqlite")) as saver,
        # A LANGSMITH_TRACING variable would otherwise upload the same.
        tracing_context(enabled=False),
    ):
        graph = build_graph(run).compile(checkpointer=saver)
        config = {"configurable": {"thread_id": thread_of(run)}}
        unfinished = graph.get_state(config).values.get("done")
        if unfinished:
            print(f"Resuming after {len(unfinished)} steps")
        start = None if unfinished else {"done": []}
        for update in graph.stream(start, config, stream_mode="updates", durability="sync"):
            print("Finished", next(iter(update)), flush=True)
        state = graph.get_state(config).values
        saver.delete_thread(thread_of(run))
    print("Report:", state["report"])
    return 0 if state["requirements_met"] else 3


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", default="apab.yaml")
    try:
        sys.exit(main(parser.parse_args().file))
    except ApabError as error:
        sys.exit(str(error))
