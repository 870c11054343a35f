import subprocess
import sys

from tests.harness import ADMIN_TOKEN, contribute, fill, leaf

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_500_and_no_answer_outside_the_document(module_store, full, tmp_path):
    server = module_store.serve()
    fill(server.client)
    contribute(server.client, ADMIN_TOKEN, "Drawn star", leaf("Drawn star", 0))
    options = {
        "--header": f"Authorization: Bearer {ADMIN_TOKEN}",
        "--checks": CHECKS,
        "--phases": "coverage,fuzzing,stateful" if full else "fuzzing",
        "--max-examples": "100" if full else "5",
        "--seed": "1",
        "--suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    arguments = [word for option in options.items() for word in option]
    result = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)
    print(result.stdout[-1500:])
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Traceback" not in server.log()
