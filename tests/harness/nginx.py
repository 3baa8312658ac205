"""deploy/nginx.conf, in a real nginx in front of a Stack's first gateway."""

from pathlib import Path

from rankcast.runtime.process import Child
from tests.harness.ports import HOST, free_port, is_listening
from tests.harness.process import Process

EXAMPLE = Path(__file__).parent.parent.parent / "deploy" / "nginx.conf"


def start_nginx(program, stack, folder, certificates):
    """Returns its HTTPS port. Its logs go into `folder`, and it ends with the stack."""
    port = free_port()
    text = EXAMPLE.read_text()
    for example, actual in {
        "127.0.0.1:8000": f"{HOST}:{stack.ports[0]}",
        "listen 443": f"listen {HOST}:{port}",
        "/etc/ssl/rankcast/fullchain.pem": certificates.cert,
        "/etc/ssl/rankcast/privkey.pem": certificates.key,
        "/var/log/nginx": folder,
    }.items():
        assert example in text
        text = text.replace(example, str(actual))
    spools = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; {spools}\n{text}}}"
    )
    command = [program, "-e", "stderr", "-c", folder / "nginx.conf"]
    server = Process(Child("nginx", command, log=folder / "nginx.log", ready=lambda pid: is_listening(port)))
    stack.processes["nginx"] = server.start()
    return port
