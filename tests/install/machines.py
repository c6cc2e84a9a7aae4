"""Where a package is tried: a folder of this machine, or a fresh Debian root."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATH = "/usr/local/bin:/usr/bin:/bin"

# How to reach the packages of Debian and PyPI, and the flags that other builds here have had.
SETTINGS = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("PIP_", "CMAKE_ARGS")) or name.lower().endswith("_proxy")
}


class Machine:
    """Runs shell scripts in `home`, which sees nothing of the checkout or of its environment."""

    def __init__(self, home):
        self.home = home
        self.environment = SETTINGS | ccache_settings() | {"PATH": PATH, "HOME": str(home)}

    def command(self, script):
        return ["bash", "-euo", "pipefail", "-c", script]

    def __call__(self, script, **variables):
        """The standard output of a script that must succeed."""
        safe = {"AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1,localhost"}
        result = subprocess.run(
            self.command(script),
            cwd=self.home,
            env=self.environment | safe | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=3600,
        )
        assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-8000:]
        return result.stdout

    def receive(self, path):
        shutil.copy(path, self.home)

    def clone(self):
        """Puts the last commit in vecberg/."""
        subprocess.run(
            ["git", "-C", ROOT, "bundle", "create", "-q", self.home / "git", "HEAD"], check=True
        )
        self("git clone --quiet git vecberg")


def ccache_settings():
    """What it takes to find the objects of other builds here. The locale is part of their keys."""
    folder = subprocess.check_output(["ccache", "--get-config", "cache_dir"], text=True).strip()
    locale = {name: value for name, value in os.environ.items() if name.startswith(("LANG", "LC_"))}
    return locale | {"CCACHE_DIR": folder}


class Debian(Machine):
    """A copy of a root that `bootstrap` has made, as its ordinary user."""

    def __init__(self, base, root):
        subprocess.run(["cp", "--archive", "--reflink=auto", base, root], check=True)
        self.root, self.home = root, root / "home/user"
        self.environment = SETTINGS | {"PATH": PATH, "HOME": "/home/user", "LANG": "C.UTF-8"}
        if "PIP_CERT" in SETTINGS:
            self.environment["PIP_CERT"] = "/etc/pip-cert.pem"

    def command(self, script):
        user = ["setpriv", "--reuid=user", "--regid=user", "--init-groups"]
        return inside(self.root, *user, *super().command(f"cd; {script}"))


def inside(root, *command):
    """Its mounts and processes lie in namespaces of their own, and so end with it."""
    enter = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'
    isolate = ["unshare", "--mount", "--pid", "--kill-child"]
    return ["env", f"PATH=/usr/sbin:{PATH}", *isolate, "sh", "-c", enter, root, *command]


def bootstrap(root):
    """The smallest Debian 12, with a user who may use sudo."""
    mirror = os.environ.get("DEBIAN_MIRROR", "").split()
    create = ["debootstrap", "--variant=minbase", "--include=sudo", "bookworm", root, *mirror]
    subprocess.run(create, check=True)
    for name, place in {"APT_CONFIG": "apt/apt.conf", "PIP_CERT": "pip-cert.pem"}.items():
        if name in os.environ:
            shutil.copy(os.environ[name], root / "etc" / place)
    (root / "etc/hosts").write_text(f"127.0.0.1 localhost {os.uname().nodename}\n")
    (root / "etc/sudoers.d/user").write_text("user ALL=(ALL) NOPASSWD: ALL\n")
    subprocess.run(inside(root, "useradd", "--create-home", "user"), check=True)
    subprocess.run(inside(root, "apt-get", "update"), check=True)
