"""Two web nodes and two workers, and what can go wrong with them."""

import signal
import time
from datetime import UTC, datetime

from rooms.actions.leases import LEASE_TIME
from tests.waiting import eventually

SERVE, WORKER = ("serve", "--port", "0"), ("worker",)
ROOMY = {"MEETINGROOM_MAX_RUNNING_PER_MEMBER": "50"}


def sessions_of(worker):
    last_word = {}
    for entry in worker.entries():
        if entry["event"].startswith(("Driving", "Another driver", "session.finished")):
            last_word[entry["session"]] = entry["event"]
    return {session for session, event in last_word.items() if event.startswith("Driving")}


class Cluster:
    def __init__(self, installation, postgresql, redis, chance):
        self._installation, self._postgresql, self._redis, self._chance = installation, postgresql, redis, chance
        nodes = [installation.start(*command, env=ROOMY) for command in (SERVE, SERVE, WORKER, WORKER)]
        self.webs, self.workers = [node.ready() for node in nodes[:2]], [node.ready() for node in nodes[2:]]

    def kill_a_worker(self):
        worker = self._busiest_worker()
        self.killed_at = datetime.now(UTC)
        worker.end(signal.SIGKILL)
        self.workers.remove(worker)
        self.orphans = sessions_of(worker)
        self.workers.append(self._start(WORKER))
        time.sleep(LEASE_TIME.total_seconds())  # another fault on top would excuse a slow recovery

    def freeze_a_worker(self):
        worker = self._busiest_worker()
        (other,) = [each for each in self.workers if each is not worker]
        worker.process.send_signal(signal.SIGSTOP)
        frozen = sessions_of(worker) - sessions_of(other)
        eventually(lambda: frozen & sessions_of(other), 60)
        time.sleep(self._chance.uniform(0, 2))
        worker.process.send_signal(signal.SIGCONT)

    def restart_redis(self):
        self._restart(self._redis)

    def restart_postgresql(self):
        self._restart(self._postgresql)

    def kill_a_web_node(self):
        self.webs.pop(self._chance.randrange(2)).end(signal.SIGKILL)
        self.webs.append(self._start(SERVE))

    def _busiest_worker(self):
        return max(self.workers, key=lambda worker: len(sessions_of(worker)))

    def _restart(self, service):
        service.stop()
        time.sleep(self._chance.uniform(0.5, 3))
        service.start()

    def _start(self, command):
        """As a supervisor would: again, if a service was down just then."""
        while True:
            node = self._installation.start(*command, env=ROOMY)
            eventually(lambda: "Ctrl-C" in node.log or node.process.poll() is not None, 90)  # noqa: B023
            if node.process.poll() is None:
                return node
            assert node.log.splitlines()[-1].startswith("Error: MEETINGROOM_"), node.log
