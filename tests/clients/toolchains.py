"""Builds C# programs with Mono and with .NET."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
DRIVERS = Path(__file__).parent / "drivers"
RUNTIME = ROOT / "clients" / "csharp" / "Runtime"


def run(*command, **options):
    """Runs a tool to its end, behind the servers under test, and returns its output."""
    done = subprocess.run(["nice", *command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Mono:
    def __init__(self, program):
        self._compiler, self._runtime = program("mcs"), program("mono")
        self.env = dict(os.environ)

    def build(self, folder, *sources):
        """Compiles these with the client, and returns the command that runs them."""
        built = folder / "program.exe"
        run(self._compiler, "-warnaserror", "-r:System.Net.Http", f"-out:{built}", *RUNTIME.glob("*.cs"), *sources)
        return [self._runtime, built]


class DotNet:
    def __init__(self, program, home):
        self._dotnet = Path(program("dotnet")).resolve()
        self.env = os.environ | {
            "PATH": f"{self._dotnet.parent}{os.pathsep}{os.environ['PATH']}",
            "DOTNET_ROOT": str(self._dotnet.parent),
            "DOTNET_CLI_HOME": str(home),
            "DOTNET_CLI_TELEMETRY_OPTOUT": "true",
            "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
            "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
            "DOTNET_NOLOGO": "true",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "true",  # needs no ICU library
            # No server stays behind, and NuGet is not asked for anything.
            "MSBUILDDISABLENODEREUSE": "1",
            "UseSharedCompilation": "false",
            "NuGetAudit": "false",
            "RestoreSources": str(home),
        }

    def build(self, folder, *sources):
        """Compiles these with the client, in a new project as the template makes it, where a warning is an error."""
        run(self._dotnet, "new", "console", "--name", "program", "--output", folder, "--no-restore", env=self.env)
        (folder / "Program.cs").unlink()
        shutil.copytree(RUNTIME, folder / "Rankcast")
        for source in sources:
            (folder / source.name).write_text(f"#nullable disable\n{source.read_text()}")
        run(self._dotnet, "build", folder, "--output", folder / "out", "-warnaserror", env=self.env)
        return [self._dotnet, folder / "out" / "program.dll"]
