"""MACs, signatures and certificates."""
import subprocess
import time
import unittest

from check_vectors import VECTORS
from programs import program
from shark import ENVIRONMENT, FOLDER, NO_RULES, dissect, run, table, udp, write_capture
from traffic import GAME, PARAMETERS, Traffic, message, status

import encode

BAD, GOOD, UNVERIFIED = range(3)
GAME_KEY, LINK_KEY, SERVER_SEED, SEED, OTHER_SEED = (bytes([byte]) * 32 for byte in range(1, 6))
SIGNED_PARAMETERS = {**PARAMETERS, "server_key": encode.public_key(SERVER_SEED).hex()}


def signed(signal, seed):
    text = encode.signing_input(signal["type"], GAME, encode.joined(encode.body(signal)))
    return {**signal, "signature": encode.sign(seed, text).hex()}


def member(peer, seed, certifier):
    key = encode.public_key(seed)
    text = encode.certificate_input(GAME, encode.joined(encode.body(SIGNED_PARAMETERS)), peer, key)
    return {
        "type": "MEMBER", "peer": peer, "key": key.hex(), "certificate": encode.sign(certifier, text).hex()}


def key_log(name, *lines):
    (FOLDER / name).write_text("\n".join(["ghost-keys 1", *lines, ""]))
    return "-o", f"i3p.keylog_file:{FOLDER / name}"


class Trust(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        traffic = Traffic()
        cls.forged = traffic.send(1, 2, message(1, 1, b"forged"), trust="keyed", key=LINK_KEY, number=1)
        cls.keyed = traffic.send(1, 2, message(1, 1), trust="keyed", key=GAME_KEY, number=1)

        def send(*signals, sender=1):
            return traffic.send(sender, 2, *signals, trust="signed", key=LINK_KEY)

        cls.before_the_key = send(signed(message(1, 1), SEED))
        cls.false_certificate = send(SIGNED_PARAMETERS, member(1, OTHER_SEED, OTHER_SEED))
        cls.signed = send(signed(message(1, 2), SEED), signed(status(1), SEED), member(1, SEED, SERVER_SEED))
        cls.false_signatures = send(signed(message(1, 3, b"forged"), OTHER_SEED),
                                    signed(status(1), OTHER_SEED), sender=3)
        cls.after_the_forgery = send(signed(message(1, 3), SEED))
        cls.capture = traffic.write("trust.pcap")
        cls.packets = dissect(cls.capture, *NO_RULES, *key_log(
            "trust keys", f"game * {GAME_KEY.hex()}", f"link {GAME:08x} 1 2 {LINK_KEY.hex()}"))

    def assert_packet(self, number, mac, signatures, *experts):
        packet = self.packets[number]
        self.assertEqual((packet["i3p.mac.status"], packet["i3p.signature.status"], packet.experts()),
                         ([mac], signatures, list(experts)))
        return packet

    def test_a_forged_datagram_uses_up_nothing(self):
        self.assert_packet(self.forged, BAD, [], "i3p.bad_mac")
        self.assertEqual(self.assert_packet(self.keyed, GOOD, [])["i3p.message.first"], [1])

    def test_a_key_is_learned_from_a_correct_certificate_alone(self):
        self.assert_packet(self.before_the_key, GOOD, [UNVERIFIED])
        self.assert_packet(self.false_certificate, GOOD, [BAD], "i3p.bad_signature")
        self.assert_packet(self.signed, GOOD, [GOOD] * 3)

    def test_a_forged_message_is_not_held_against_its_origin(self):
        self.assert_packet(self.false_signatures, UNVERIFIED, [BAD] * 2, *["i3p.bad_signature"] * 2)
        self.assertEqual(self.assert_packet(self.after_the_forgery, GOOD, [GOOD])["i3p.message.first"], [1])

    def test_the_standards_vectors(self):
        vectors = [vector for vector in VECTORS["datagrams"]["valid"] if "mac_key" in vector]
        hashes = VECTORS["hashes"]
        keys = key_log("vector keys", f"game * {hashes['link_keys'][0]['key']}",
                       f"link {GAME:08x} 1 2 {hashes['link_keys'][0]['output']}")
        capture = write_capture("keyed.pcap", [udp(bytes.fromhex(vector["bytes"])) for vector in vectors])
        rows = table(capture, ["i3p.mac.status", "i3p.signature.status"], *keys)
        self.assertEqual([row["i3p.mac.status"] for row in rows], [[str(GOOD)]] * len(vectors))
        self.assertEqual({value for row in rows for value in row["i3p.signature.status"]}, {str(GOOD)})

    def test_a_key_that_is_logged_during_a_live_capture(self):
        traffic = Traffic()
        traffic.send(1, 2, trust="keyed", key=GAME_KEY)
        first = traffic.write("live.pcap").read_bytes()
        traffic.send(1, 2, trust="keyed", key=GAME_KEY)
        second = traffic.write("live.pcap").read_bytes()[len(first):]
        command = [
            program("ghost-shark"), "-l", "-r", "-", "-T", "fields", "-e", "i3p.mac.status",
            *key_log("live keys")]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              env=ENVIRONMENT) as tshark:
            tshark.stdin.write(first)
            tshark.stdin.flush()
            self.assertEqual(int(tshark.stdout.readline()), UNVERIFIED)
            key_log("live keys", f"game * {GAME_KEY.hex()}")
            time.sleep(0.02)  # The plugin looks at the log every 10 ms.
            self.assertEqual(int(tshark.communicate(second)[0]), GOOD)

    def test_a_bad_key_log_is_named_and_the_capture_still_read(self):
        result = run(program("ghost-shark"), "-r", self.capture, "-T", "fields", "-e", "i3p.mac.status",
                     *key_log("bad keys", "game * 12"))
        self.assertRegex(result.stderr, r"^tshark: I3P key log: .*bad keys:2: .*\n$")
        self.assertEqual(result.stdout.split(), [str(UNVERIFIED)] * len(self.packets))
