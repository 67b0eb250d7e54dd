"""Hosts, bridges and routers made of network namespaces. None has a name or a link to the machine's own
network, and each vanishes with its processes."""
import shutil
import subprocess

ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
# It ends when the test does, even if that is killed, because its input closes.
HOLDER = ["unshare", "--net", "sh", "-c", "echo && exec cat"]


def why_unavailable():
    for tool in ("unshare", "nsenter", "ip", "nft", "tcpdump"):
        if not shutil.which(tool, path=ENVIRONMENT["PATH"]):
            return f"{tool} is not installed"
    trial = subprocess.run(["unshare", "--net", "sh", "-ec", """
        ip link add left type veth peer name right; ip link add bridge0 type bridge
        nft 'add table inet t; add chain inet t c { type nat hook postrouting priority 0; masquerade; }'"""],
                           capture_output=True, text=True, env=ENVIRONMENT)
    return trial.stderr.strip().splitlines()[0] if trial.returncode else None


class Host:
    def __init__(self):
        self.holder = subprocess.Popen(HOLDER, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                       env=ENVIRONMENT)
        assert self.holder.stdout.readline(), "could not make a network namespace"
        self.enter = ["nsenter", f"--net=/proc/{self.holder.pid}/ns/net"]
        self.shell("ip link set lo up")

    def close(self):
        self.holder.communicate()

    def shell(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True, env=ENVIRONMENT)

    def set_rules(self, rules):
        """Replaces all nftables rules in one step."""
        subprocess.run([*self.enter, "nft", "-f", "-"], input=f"flush ruleset\n{rules}\n", text=True,
                       check=True, env=ENVIRONMENT)

    def drop_on_input(self, *matches):
        drops = "".join(f"{match} drop\n" for match in matches)
        self.set_rules(f"table inet test {{\nchain in {{\ntype filter hook input priority 0\n{drops}}}\n}}")


class Bridge(Host):
    def __init__(self):
        super().__init__()
        self.ports = 0
        self.shell("ip link add bridge0 type bridge mcast_snooping 0; ip link set bridge0 up")

    def plug(self, host, device, *addresses):
        self.ports += 1
        self.shell(f"ip link add port{self.ports} type veth peer name {device} netns {host.holder.pid}\n"
                   f"ip link set port{self.ports} master bridge0 up")
        host.shell("".join(f"ip address add {address} dev {device} {'nodad' if ':' in address else ''}\n"
                           for address in addresses) + f"ip link set {device} up")


def make_nat(router, random_ports, forwards=""):
    """Like a home router: nothing comes in unasked. With random ports, each destination sees another port.
    `forwards` are rules for datagrams to the router's own address. Those that come from the inside are turned
    back, which is called hairpinning."""
    router.shell("echo 1 >/proc/sys/net/ipv4/ip_forward")
    router.set_rules(f"""table ip nat {{
        chain forwards {{
            type nat hook prerouting priority -100
            {forwards}
        }}
        chain out {{
            type nat hook postrouting priority 100
            oifname "wan" masquerade {"random" if random_ports else ""}
            iifname "lan" oifname "lan" masquerade
        }}
        chain in {{ type filter hook input priority 0; iifname "wan" drop; }}
    }}""")
