"""Bots on hosts of their own, through the faults of real networks. Each host's capture is judged."""
import re
import signal
import sys
import time
import unittest

from games import PATIENCE, GameTest
from namespaces import ENVIRONMENT, Bridge, Host, make_nat, why_unavailable
from programs import SKIPPED, program

# Slow frames keep the test light, and a high threshold suits a busy machine.
GAME = ("--frame-period", "50ms", "--member-timeout", "3s")
PROFILE = ("--threshold", "400ms", "--window", 8)
PORT = 4000


class Player:
    def __init__(self, process):
        self.process = process
        self.id = int(process.expect(r"joined as peer (\d+)")[1])

    def view(self):
        """Its frame, and what it says of each member, from its newest whole status."""
        blocks = "".join(self.process.lines[-60:]).split(" status ")[1:-1]
        if not blocks:
            return 0, {}
        members = [dict(re.findall(r"(\w+)=(\S+)", line)) for line in re.findall(" member (.*)", blocks[-1])]
        frame = int(re.match(r"frame=(\d+)", blocks[-1])[1])
        return frame, {int(member["peer"]): member for member in members}

    def plays_with_exactly(self, players):
        members = self.view()[1]
        return (set(members) == {player.id for player in players} - {self.id}
                and all(member["state"] == "active" for member in members.values()))

    def hears(self, other):
        return self.view()[1].get(other.id, {}).get("heard") == "1"

    def has_relay_for(self, other):
        return not self.hears(other) and self.view()[1].get(other.id, {}).get("relay", "0") != "0"


class Networks(GameTest):
    def setUp(self):
        super().setUp()
        self.captures, self.players = [], []
        self.internet = self.make(Bridge)

    def make(self, kind):
        host = kind()
        self.addCleanup(host.close)
        return host

    def public_host(self, number):
        host = self.make(Host)
        self.internet.plug(host, "wan", f"192.0.2.{number}/24", f"2001:db8::{number}/64")
        return host

    def capture_on(self, host):
        path = self.folder / f"host{len(self.captures)}.pcap"
        script = 'exec tcpdump -i any -s 2000 -B 8192 -U -w - udp >"$0"'
        tcpdump = self.start(*host.enter, "sh", "-c", script, path, env=ENVIRONMENT)
        tcpdump.expect("listening on")
        self.captures.append((path, tcpdump))

    def serve(self, host, *options):
        server = self.start(*host.enter, program("ghost"), "bootstrap", *GAME, *options)
        server.expect("serving")
        return server

    def join(self, host, server, *options, port=PORT):
        process = self.start(*host.enter, program("ghost"), "play", server, "--headless", "--port", port,
                             "--status", "100ms", *PROFILE, *options)
        self.players.append(Player(process))
        return self.players[-1]

    def wait_until(self, what, condition):
        end = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > end:
                tails = "\n".join(player.process.tail() for player in self.players)
                self.fail(f"not so after {PATIENCE} s: {what}\n{tails}")
            time.sleep(0.1)

    def assert_play_goes_on(self, *groups):
        """Each group comes to play together, and still does 30 frames later."""
        def together():
            return all(player.plays_with_exactly(group) for group in groups for player in group)
        self.wait_until("everyone plays with everyone", together)
        goals = [(player, player.view()[0] + 30) for group in groups for player in group]
        self.wait_until("frames advance",
                        lambda: all(player.view()[0] >= goal for player, goal in goals) and together())

    def finish(self, players, *options):
        for player in players:
            player.process.child.terminate()
        for player in players:
            self.assertEqual(player.process.wait(), 0, player.process.tail())
            self.assertNotIn("you ban", "".join(player.process.lines))
        for _, tcpdump in self.captures:
            tcpdump.stop(signal.SIGINT)
        for path, _ in self.captures:
            with self.subTest(capture=path.name):
                self.assert_conforms(path, *options)

    def six_hosts(self, family, prefix, *keys):
        hosts = [self.public_host(number) for number in range(1, 7)]
        for host in hosts:
            self.capture_on(host)
        server = self.serve(hosts[0], *keys)
        players = [self.join(host, f"{prefix}1", *keys) for host in hosts]
        self.assert_play_goes_on(players)

        def from_hosts(*numbers):
            addresses = ", ".join(f"{prefix}{number}" for number in numbers)
            return f"meta l4proto udp {family} saddr {{ {addresses} }}"

        for host in hosts:
            host.drop_on_input("meta l4proto udp numgen random mod 100 < 10")
        self.wait_until("the loss is measured", lambda: all(
            any(float(member["loss"]) > 0.03 for member in player.view()[1].values()) for player in players))
        self.assert_play_goes_on(players)

        for number, host in enumerate(hosts, 1):
            host.drop_on_input(*{2: [from_hosts(3)], 3: [from_hosts(2)]}.get(number, []))
        self.wait_until("the cut pair has relays",
                        lambda: players[1].has_relay_for(players[2]) and players[2].has_relay_for(players[1]))
        self.assert_play_goes_on(players)

        for number, host in enumerate(hosts, 1):
            host.drop_on_input(from_hosts(4, 5, 6) if number <= 3 else from_hosts(1, 2, 3))
        self.assert_play_goes_on(players[:3], players[3:])
        for host in hosts:
            host.drop_on_input()
        self.assert_play_goes_on(players)

        players.pop().process.stop(signal.SIGKILL)
        players.append(self.join(hosts[5], f"{prefix}1", *keys))
        self.assertEqual(players[5].id, 7)
        self.assert_play_goes_on(players)

        server.stop(signal.SIGKILL)
        self.assert_play_goes_on(players)
        self.finish(players, *(("--keys", keys[1]) if keys else ()))

    def test_six_hosts_on_ipv4(self):
        self.six_hosts("ip", "192.0.2.")

    def test_six_hosts_on_ipv6_in_a_keyed_game(self):
        self.assertEqual(self.ghost("key", self.folder / "keys").wait(), 0)
        self.six_hosts("ip6", "2001:db8::", "--key", self.folder / "keys")

    def home(self, number, size, random_ports=False, forwards=""):
        """The hosts behind one router. Every home has the same private addresses, from 10.0.0.2."""
        router, lan, hosts = self.public_host(number), self.make(Bridge), [self.make(Host) for _ in range(size)]
        lan.plug(router, "lan", "10.0.0.1/24")
        for index, host in enumerate(hosts, 2):
            lan.plug(host, "lan", f"10.0.0.{index}/24")
            host.shell("ip route add default via 10.0.0.1")
            self.capture_on(host)
        make_nat(router, random_ports, forwards)
        return hosts

    def host_behind_nat(self, number, random_ports):
        return self.home(number, 1, random_ports)[0]

    def assert_all_hear_each_other(self, players):
        self.wait_until("no link needs a relay", lambda: all(
            player.hears(other) for player in players for other in players if other is not player))
        self.assert_play_goes_on(players)
        self.finish(players)

    def test_a_host_joins_its_own_server_through_loopback(self):
        host = self.public_host(1)
        self.serve(host)
        self.assert_all_hear_each_other([self.join(host, "127.0.0.1"),
                                         self.join(self.host_behind_nat(2, False), "192.0.2.1")])

    def test_a_host_at_home_plays_with_its_household_and_a_friend(self):
        host, housemate = self.home(1, 2, forwards='iifname "wan" udp dport 27474 dnat to 10.0.0.2')
        self.serve(host)
        self.assert_all_hear_each_other([self.join(host, "127.0.0.1"),
                                         self.join(housemate, "10.0.0.2", port=PORT + 1),
                                         self.join(self.host_behind_nat(2, False), "192.0.2.1")])

    def test_two_players_behind_a_router_that_does_not_hairpin(self):
        """Both play from one port, so the router has to change one."""
        self.serve(self.public_host(1))
        self.assert_all_hear_each_other([self.join(host, "192.0.2.1") for host in self.home(2, 2)])

    def two_players_with_hairpinning(self, isolated):
        self.serve(self.public_host(1))
        hosts = self.home(2, 2, forwards=f"""ip daddr 192.0.2.2 udp dport {PORT} dnat to 10.0.0.2
                                             ip daddr 192.0.2.2 udp dport {PORT + 1} dnat to 10.0.0.3""")
        for host in hosts if isolated else ():
            host.drop_on_input("ip saddr { 10.0.0.2, 10.0.0.3 }")
        self.assert_all_hear_each_other([self.join(host, "192.0.2.1", port=port)
                                         for port, host in enumerate(hosts, PORT)])

    def test_two_players_behind_a_router_that_hairpins(self):
        self.two_players_with_hairpinning(isolated=False)

    def test_two_players_whose_only_path_is_the_hairpin(self):
        self.two_players_with_hairpinning(isolated=True)

    def test_two_nats_are_crossed_by_the_addresses_that_the_server_saw(self):
        server = self.serve(self.public_host(1))
        players = [self.join(self.host_behind_nat(number, False), "192.0.2.1") for number in (2, 3)]
        server.expect("peer 2 joins from 192.0.2.3:")
        self.assert_play_goes_on(players)
        self.finish(players)

    def test_a_third_peer_relays_between_nats_that_cannot_be_crossed(self):
        public = self.public_host(1)
        self.capture_on(public)
        self.serve(public)
        left, right = (self.join(self.host_behind_nat(number, True), "192.0.2.1") for number in (2, 3))
        players = [left, right, self.join(public, "192.0.2.1")]
        self.assert_play_goes_on(players)
        self.wait_until("both use the relay", lambda: left.has_relay_for(right) and right.has_relay_for(left))
        self.finish(players)

    def test_a_peer_plays_on_from_a_new_address(self):
        hosts = [self.public_host(number) for number in (1, 2)]
        for host in hosts:
            self.capture_on(host)
        server = self.serve(hosts[0])
        players = [self.join(host, "192.0.2.1") for host in hosts]
        self.assert_play_goes_on(players)
        hosts[1].shell("ip address del 192.0.2.2/24 dev wan; ip address add 192.0.2.99/24 dev wan")
        server.expect("peer 2 moves to 192.0.2.99:")
        self.assert_play_goes_on(players)
        for player in players:
            self.assertNotIn("is gone", "".join(player.process.lines))
        self.finish(players)

    def test_an_ipv4_peer_and_an_ipv6_peer_meet_through_one_that_has_both(self):
        hosts = [self.public_host(number) for number in (1, 2, 3)]
        hosts[1].shell("ip -6 address flush dev wan")
        hosts[2].shell("ip -4 address flush dev wan")
        for host in hosts:
            self.capture_on(host)
        self.serve(hosts[0])
        players = list(map(self.join, hosts, ("192.0.2.1", "192.0.2.1", "2001:db8::1")))
        self.assert_play_goes_on(players)
        self.assertFalse(players[1].hears(players[2]))
        self.finish(players)


if __name__ == "__main__":
    if cause := why_unavailable():
        print(f"skipped: cannot make network namespaces here: {cause}")
        sys.exit(SKIPPED)
    unittest.main(verbosity=2)
