import json
import subprocess
import sys


def graded(*arguments):
    command = [sys.executable, "-m", "sandbox", *arguments, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return report["passed"], report["total"]


def test_a_category_replays(wheel):
    assert graded("replay", "bfcl/parallel", "--rules", "strict") == (200, 200)


def test_a_result_file_gets_its_official_accuracy(wheel, conformance):
    file = conformance / "bfcl/results/Qwen_Qwen3-4B-Instruct-2507/non_live/BFCL_v4_parallel_result.json"
    assert graded("score", "bfcl/parallel", file, "--mode", "prompt") == (176, 200)
