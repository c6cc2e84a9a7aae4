"""Heavy work in three steps, for any scheduler: plan, run each task anywhere, and commit once.

>>> job = jobs.plan(table, "create_index", metric="cosine", task_rows=10_000_000)
>>> results = [job.run(table, task) for task in job.tasks]  # on any machine, in any order
>>> job.commit(table, results)

`vecberg.spark` does this on a Spark cluster.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from vecberg import _native
from vecberg._arguments import Metric
from vecberg._reports import Commit
from vecberg._table import Table

__all__ = ["Job", "Kind", "plan"]

Kind = Literal["create_index", "mend_index", "compact"]


@dataclass(frozen=True)
class Job:
    """A planned job. It, its tasks and their results are plain text, which holds no secrets."""

    text: str = field(repr=False)
    tasks: tuple[str, ...] = field(default=(), repr=False)

    def run(
        self,
        table: Table,
        task: str,
        *,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> str:
        """Write one task's files and return its result. It commits nothing, and may be repeated."""
        return _native.run_task(table, self.text, task, threads=threads, memory_limit=memory_limit)

    def commit(self, table: Table, results: Iterable[str]) -> Commit:
        """Publish one result of each task, within a day of the planning."""
        with table._write_lock:
            return _native.commit_job(table, self.text, list(results))


def plan(
    table: Table,
    kind: Kind,
    *,
    column: str | None = None,
    metric: Metric | None = None,
    by_partition: bool = False,
    purge_deleted: bool = False,
    branch: str | None = None,
    task_rows: int | None = None,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Job | None:
    """Plan a job at the latest snapshot, training any model that it needs. None if nothing is due.

    "mend_index" and "compact" are the two halves of `Table.optimize`. A task that encodes takes
    whole files until it has `task_rows`.
    """
    options = {name: value for name, value in locals().items() if name != "table"}
    with table._write_lock:
        planned = _native.plan_job(table, **options)
    return None if planned["job"] is None else Job(planned["job"], tuple(planned["tasks"]))
