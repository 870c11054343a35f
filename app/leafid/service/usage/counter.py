"""Counting in memory and saving now and then, so that no answer waits for the database."""

import threading
from collections import Counter
from contextlib import suppress
from datetime import date

from leafid.core.errors import StoreUnavailableError
from leafid.core.types import Verdict
from leafid.service.identify.answers import Prediction
from leafid.store import usage
from leafid.store.database import Database
from leafid.store.usage import NO_SPECIES, Ending

SAVE_SECONDS = 5
LAST_SAVE_SECONDS = 2
"""How long a server that stops waits for its last counts to be saved."""


class UsageCounter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved = Counter[Ending]()
        self._counting, self._saving = threading.Lock(), threading.Lock()
        self._stopping = threading.Event()
        self._saver = threading.Thread(target=self._keep_saving, daemon=True)

    def start(self) -> None:
        self._saver.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._saver.is_alive():
            self._saver.join(LAST_SAVE_SECONDS)

    def count_answer(self, answer: Prediction) -> None:
        named = answer.results and answer.verdict is not Verdict.UNKNOWN
        self._count(answer.verdict.value, answer.results[0].species_id if named else NO_SPECIES)

    def count_refusal(self, code: str) -> None:
        self._count(code, NO_SPECIES)

    def save(self) -> None:
        """If it fails, the counts wait for the next time."""
        with self._saving:
            with self._counting:
                counts = self._unsaved.copy()
            if counts:
                usage.add(self._database, counts)
            with self._counting:
                self._unsaved -= counts

    def _count(self, outcome: str, species_id: int) -> None:
        with self._counting:
            self._unsaved[Ending(date.today(), outcome, species_id)] += 1

    def _keep_saving(self) -> None:
        stopped = False
        while not stopped:
            stopped = self._stopping.wait(SAVE_SECONDS)
            with suppress(StoreUnavailableError):
                self.save()
