import random
import signal
import socket
import threading
import unittest

from support import ProgramTest, receive, run


class Echo(ProgramTest):
    def test_returns_100_mb_unchanged(self):
        data = random.Random(1).randbytes(100_000_000)
        with self.start("pinwheel-echo").connect() as connection:
            sender = threading.Thread(target=lambda: (connection.sendall(data), connection.shutdown(socket.SHUT_WR)))
            sender.start()
            self.assertTrue(receive(connection) == data)
            sender.join()

    def test_serves_1000_clients_at_once(self):
        server = self.start("pinwheel-echo", shards=4)
        clients = [server.connect() for _ in range(1000)]
        for turn in range(3):
            messages = [random.Random(turn * 1000 + number).randbytes(20_000) for number in range(1000)]
            for client, message in zip(clients, messages):
                client.sendall(message)
            for client, message in zip(clients, messages):
                self.assertEqual(receive(client, len(message)), message)
        for client in clients:
            client.close()

    def test_drains_on_either_signal(self):
        for how in signal.SIGINT, signal.SIGTERM:
            server = self.start("pinwheel-echo")
            with server.connect() as idle:
                idle.sendall(b"x")
                self.assertEqual(receive(idle, 1), b"x")
                self.assertEqual(server.stop(how), 0)
                self.assertEqual(receive(idle), b"")

    def test_names_a_port_in_use_and_a_bad_address(self):
        address = self.start("pinwheel-echo").address
        self.assert_refused(run("pinwheel-echo", "--listen", address), 1, address, "in use")
        self.assert_refused(run("pinwheel-echo", "--listen", "8080"), 2, "--listen", '"8080"')


if __name__ == "__main__":
    unittest.main()
