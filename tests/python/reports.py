"""Reports whose timings are known."""


def kernel(name, seconds, variant="portable", **more):
    timing = {"median": seconds, "min": seconds, "max": seconds}
    work = {"calls": 3, "flops": 4e9, "bytes": 1e9}
    return {"name": name, "variant": variant, "precision": "double", **work, "seconds": timing, **more}


def workload(name, kind, *kernels, **more):
    basics = {"verified": True, "seconds": 1, "peak_bytes": 0, "problem": {"atoms": 24}, "results": {}}
    checks = [{"name": "stored", "error": 1e-13, "tolerance": 1e-11}]
    return {"name": name, "kind": kind, **basics, "checks": checks, "kernels": list(kernels), **more}


def report(*workloads, **more):
    """With the keys that every report has, and no others."""
    build, machine = {"commit": "abc", "modified": False}, {"device": "X", "copy_bytes_per_second": 1e10}
    basics = {"format_version": 1, "verified": True, "build": build, "machine": machine}
    return {**basics, "workloads": list(workloads), **more}


def lincs(seconds, **more):
    return report(workload("bonds", "constraints", kernel("lincs", seconds)), **more)


def ranks(count, per_node=None):
    return [{"rank": n, "host": f"node{n // (per_node or count)}"} for n in range(count)]
