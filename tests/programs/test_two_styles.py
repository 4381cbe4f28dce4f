import os
import random
import socket
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import BIN, ProgramTest, receive


class TwoStyles(ProgramTest):
    def test_tasks_and_fibers_echo_side_by_side_on_one_reactor(self):
        server = self.start("two_styles")
        ports = [server.port, int(server.announced("listening on 127.0.0.1:"))]

        def round_trip(number):
            data = random.Random(number).randbytes(4_000_000)
            with socket.create_connection(("127.0.0.1", ports[number % 2]), timeout=60) as client, ThreadPoolExecutor() as pool:
                pool.submit(lambda: (client.sendall(data), client.shutdown(socket.SHUT_WR)))
                return receive(client) == data

        with ThreadPoolExecutor(12) as pool:
            self.assertEqual(list(pool.map(round_trip, range(12))), [True] * 12)

    def test_programs_do_not_claim_to_support_shadow_stacks(self):
        notes = subprocess.run(["readelf", "-n", os.path.join(BIN, "two_styles")], capture_output=True, text=True, check=True)
        self.assertNotIn("SHSTK", notes.stdout)


if __name__ == "__main__":
    unittest.main()
