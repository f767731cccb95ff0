"""The covariant_derivative workload, and gauge configurations as input."""

import struct
import zlib

import h5py
import numpy as np
import pytest

from helpers import replace
from miniapp_tools.cli import main
from miniapp_tools.formats.gauge.any_format import read_configuration
from miniapp_tools.kinds.covariant_derivative import reference as gauge
from miniapp_tools.recipes.input_file import gauge_workload, write_input

KIND = {"kind": "covariant_derivative"}
TOLERANCE = {"double": 1e-11, "single": 1e-4, "half": 1e-3}
EXTENTS = [4, 2, 6, 4]


@pytest.fixture(scope="module")
def links():
    count = 4 * np.prod(EXTENTS)
    return gauge.seeded_links(5, 0, np.full(count, True)).reshape(*EXTENTS[::-1], 4, 3, 3)


def as_reals(links):
    return np.stack([links.real, links.imag], axis=-1)


@pytest.mark.parametrize("precision", TOLERANCE)
def test_every_format_gives_numpys_answers(miniapp, precision):
    problems = {
        spins: gauge.Problem([4, 2, 6, 2], spins=spins, antiperiodic=spins == 4, seed=7, copies=[1, 3, 1])
        for spins in (1, 4)
    }
    workloads = {
        f"{spins}_{reals}": gauge_workload(problem, link_reals=reals, self_exchange=reals == 12)
        for spins, problem in problems.items()
        for reals in (18, 12, 8)
    }
    write_input(miniapp.edited, workloads)
    outcome = miniapp.run(miniapp.edited, "--precision", precision, "--variant", "all")
    for workload in outcome.report["workloads"]:
        spins, reals = map(int, workload["name"].split("_"))
        assert workload["problem"]["extents"] == [4, 6, 6, 2]
        assert sum("stored" in check["name"] for check in workload["checks"]) == 2 * 9 + 1
        size = {"double": 8, "single": 4, "half": 2}[precision]
        shift = workload["kernels"][0]
        assert (shift["name"], shift["precision"], shift["flops"]) == ("shift_0", precision, 288 * 66 * spins)
        assert shift["bytes"] == 288 * (reals * size + 2 * (6 * spins * size + 4 * (precision == "half")))
    assert main(["check", str(miniapp.edited), str(miniapp.folder / "results.h5")]) == 0


@pytest.mark.parametrize("precision", ["double", "half"])
def test_right_hand_sides_give_numpys_answers_and_share_their_links(miniapp, precision):
    problem = gauge.Problem(EXTENTS, antiperiodic=True, sides=3)
    write_input(miniapp.edited, {"job": gauge_workload(problem, link_reals=12, self_exchange=True)})
    workload = miniapp.run(miniapp.edited, "--precision", precision, "--variant", "all").workload
    assert sum("stored" in check["name"] for check in workload["checks"]) == 2 * 9 + 1
    link, spinor = {"double": (96, 192), "half": (24, 52)}[precision]
    shift = workload["kernels"][0]
    assert (shift["flops"], shift["bytes"]) == (192 * 3 * 264, 192 * (link + 3 * 2 * spinor))
    assert main(["check", str(miniapp.edited), str(miniapp.folder / "results.h5")]) == 0


def test_the_buyers_check_reads_every_plane_of_a_large_lattice(miniapp, monkeypatch):
    monkeypatch.setattr("miniapp_tools.kinds.covariant_derivative.check.SITES_RECOMPUTED", 1)
    file = miniapp.write({**KIND, "extents": [2, 2, 6, 8], "spins": 1})
    miniapp.run(file)
    mine = miniapp.folder / "results.h5"
    for t, z in [(1, 2), (3, 4), (6, 1)]:
        with miniapp.edit(mine) as results:
            # The sum of the shifts, which the source's projection would show, stays as it was.
            results["workloads/job/plane_projections"][:2, t, z] += [1e-6, -1e-6]
        for options in ([], ["--reference", str(mine)]):
            assert main(["check", str(file), str(miniapp.edited), *options]) == 1


def test_a_constant_field_strength_has_its_plaquette(miniapp):
    """U_y(x) = diag(w^x, w^-x, 1) puts the phases w and 1/w on every xy square, and none on the others."""
    links = np.zeros((2, 2, 2, 6, 4, 3, 3), complex) + np.eye(3)
    for colour, sign in enumerate((1, -1)):
        links[..., 1, colour, colour] = np.exp(sign * 2j * np.pi * np.arange(6) / 6)
    for reals in (18, 12, 8):
        file = miniapp.write(
            {**KIND, "extents": [6, 2, 2, 2], "link_reals": reals}, {"links": as_reals(links)}
        )
        outcome = miniapp.run(file, "--replicate", "2x1x3")
        assert outcome.results["job"]["plaquette"] == pytest.approx((5 + 2 / 3) / 6, abs=1e-14)


def test_wrong_stored_answers_fail(miniapp):
    write_input(miniapp.edited, {"job": gauge_workload(gauge.Problem([2, 2, 2, 4]))})
    with h5py.File(miniapp.edited, "r+") as file:
        for name in ("plaquette", "shift_5_projection"):
            replace(file["workloads/job/expected"], name, file["workloads/job/expected"][name][()] + 1e-8)
    failed = [name for name, passed in miniapp.run(miniapp.edited, status=1).checks().items() if not passed]
    assert len(failed) == 2 and "plaquette" in failed[0] and "shift_5_projection" in failed[1]


@pytest.mark.parametrize("result", ["plaquette", "plane_plaquettes", "plane_projections"])
def test_the_buyers_check_finds_one_wrong_number(miniapp, links, result):
    file = miniapp.write({**KIND, "extents": EXTENTS, "spins": 1}, {"links": as_reals(links)})
    miniapp.run(file, "--replicate", "1x2x1")
    command = ["check", str(file), str(miniapp.folder / "results.h5")]
    assert main(command) == 0
    with h5py.File(command[2], "r+") as results:
        values = np.array(results["workloads/job"][result])
        values.flat[values.size // 3] += 1e-9
        results["workloads/job"][result][()] = values
    assert main(command) == 1


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"extents": [4, 4, 3, 4]}, "along z is 3, which is odd"),
        ({"extents": [4, 4, 4]}, "extents"),
        ({"extents": [0, 4, 4, 4]}, "extents"),
        ({"extents": [65536] * 4}, "too large"),
        ({"spins": 2}, "spins: must be 1 or 4"),
        ({"link_reals": 9}, "link_reals: must be 18, 12 or 8"),
        ({"time_boundary": "open"}, "time_boundary"),
    ],
)
def test_bad_attributes_are_refused_by_name(miniapp, attributes, cause):
    assert cause in miniapp.refusal(miniapp.write({**KIND, "extents": [4] * 4, **attributes}))


def test_a_singular_link_is_refused_by_name(miniapp, links):
    links = links.copy()
    links[3, 5, 1, 2, 0] = [[0, 1, 0], [1, 0, 0], [0, 0, -1]]
    done = miniapp.call(
        miniapp.write({**KIND, "extents": EXTENTS, "link_reals": 8}, {"links": as_reals(links)})
    )
    assert done.returncode == 2
    assert "the x link of site (2, 1, 5, 3) cannot be rebuilt from 8 reals" in done.stderr


@pytest.mark.parametrize(
    ("name", "plaquette"),
    [
        ("milc_4x4x4x4.ildg", 0.594850158947),
        ("milc_4x4x4x8_odd_records.ildg", 0.569055724369),
        ("milc_8x8x8x8_beta6.nersc", 0.593560240551),
        ("simulateqcd_6x6x6x6.nersc", 0.660648230686),
        ("weak_field_4x4x4x8.lime", 0.994804132267),
        ("gaugefields_8x8x8x8_bare.ildg", 0.555243594507),
    ],
)
def test_real_configurations_give_their_plaquettes(miniapp, reference, name, plaquette):
    extents = ["--extents", *"8888"] if "bare" in name else []
    for reals in ("18", "12", "8"):
        command = ["gauge", str(reference / "gauge" / name), *extents, "--link-reals", reals]
        assert main([*command, "-o", str(miniapp.edited)]) == 0
        (results,) = miniapp.run(miniapp.edited).results.values()
        assert results["plaquette"] == pytest.approx(plaquette, abs=1e-9)


@pytest.mark.parametrize("name", ["milc/lat.sample.l4444", "scidac/lat.sample.l4444.scidac"])
def test_milcs_samples_hold_the_links_of_its_ildg_sample(reference, name):
    path = reference.parent / "cases" / name
    if not path.is_file():
        pytest.skip(f"MILC's sample is not at {path}")
    expected = read_configuration(reference / "gauge" / "milc_4x4x4x4.ildg").links
    assert np.array_equal(read_configuration(path).links, expected)


def nersc(links, real=">f4", rows=2, **changes):
    data = as_reals(links[..., :rows, :]).astype(real).tobytes()
    header = {
        "DATATYPE": "4D_SU3_GAUGE" + "_3x3" * (rows == 3),
        **{f"DIMENSION_{axis + 1}": length for axis, length in enumerate(EXTENTS)},
        "CHECKSUM": f"{sum(struct.unpack(f'{real[0]}{len(data) // 4}I', data)) % 2**32:x}",
        "PLAQUETTE": gauge.Problem(EXTENTS, links).answers()["plaquette"],
        "FLOATING_POINT": f"IEEE{8 * int(real[2])}{'BIG' if real[0] == '>' else 'LITTLE'}",
    }
    lines = [f"{key} = {value}" for key, value in (header | changes).items() if value is not None]
    return "\n".join(["BEGIN_HEADER", *lines, "END_HEADER\n"]).encode() + data


def checksums(words):
    sums = [0, 0]
    for number, word in enumerate(words):
        bits = f"{word:032b}"
        for i, turn in enumerate((number % 29, number % 31)):
            sums[i] ^= int(bits[turn:] + bits[:turn], 2)
    return sums


def scidac_checksum(data):
    return "<suma>{:x}</suma><sumb>{:x}</sumb>".format(
        *checksums(map(zlib.crc32, data.reshape(-1, 72)))
    ).encode()


def lime(records):
    return b"".join(
        struct.pack(">IHHQ128s", 0x456789AB, 1, 0, len(body), name) + body + bytes(-len(body) % 8)
        for name, body in records
    )


def scidac(links, real=">f4", volume_format=0, count=4):
    """A global record, which is no field, comes before the links."""
    data, precision = as_reals(links).astype(real), {">f4": "F", ">f8": "D"}[real]
    file = f"<dims>{' '.join(map(str, EXTENTS))} </dims><volfmt>{volume_format}</volfmt>"
    field = f"<precision>{precision}</precision><typesize>{18 * data.itemsize}</typesize><datacount>{count}<"
    return lime(
        [
            (b"scidac-private-file-xml", file.encode()),
            (b"scidac-private-record-xml", f"<globaldata>1</globaldata>{field}".encode()),
            (b"scidac-binary-data", bytes(72 * data.itemsize)),
            (b"scidac-checksum", b"<suma>1</suma><sumb>1</sumb>"),
            (b"scidac-private-record-xml", f"<globaldata>0</globaldata>{field}".encode()),
            (b"scidac-binary-data", data.tobytes()),
            (b"scidac-checksum", scidac_checksum(data)),
        ]
    )


def milc(links, order="<", sites=()):
    data = as_reals(links).astype(f"{order}f4").reshape(-1, 72)
    data = (data[sites] if len(sites) else data).tobytes()
    header = struct.pack(f"{order}5i64si{len(sites)}i", 20103, *EXTENTS, b"a date", len(sites) > 0, *sites)
    return header + struct.pack(f"{order}2I", *checksums(np.frombuffer(data, f"{order}u4"))) + data


def ildg(links, real=">f8", bare=False):
    data = as_reals(links).astype(real)
    lengths = "".join(f"<l{axis}> {length} </l{axis}>" for axis, length in zip("xyzt", EXTENTS, strict=True))
    records = {
        b"ildg-format": f'<ildgFormat a="><precision>{8 * int(real[2])}</precision>{lengths}'.encode(),
        b"ildg-binary-data": data.tobytes(),
        b"scidac-checksum": scidac_checksum(data),
    }
    return lime(record for record in records.items() if not bare or b"data" in record[0])


def flip(contents):
    middle = len(contents) // 2
    return contents[:middle] + bytes([contents[middle] ^ 1]) + contents[middle + 1 :]


def from_windows(contents):
    header, end, data = contents.partition(b"END_HEADER\n")
    return b"\xef\xbb\xbf" + (header + end).replace(b"\n", b" \r\n") + data


def test_every_layout_gives_the_links(tmp_path, links):
    singles = links.astype(np.complex64).astype(complex)
    rebuilt = singles.copy()
    rebuilt[..., 2, :] = np.cross(singles[..., 0, :], singles[..., 1, :]).conj()
    for contents, expected in [
        (nersc(links), rebuilt),
        (from_windows(nersc(links, FLOATING_POINT=None)), rebuilt),
        (nersc(links, "<f4", 3), singles),
        (nersc(links, ">f8", 3), links),
        (nersc(links, "<f8", 3), links),
        (nersc(links, "<f4", FLOATING_POINT="IEEE32"), rebuilt),
        (nersc(links, ">f4", FLOATING_POINT="IEEE32"), rebuilt),
        (nersc(links, "<f8", 3, FLOATING_POINT="IEEE64", CHECKSUM=None), links),
        (nersc(links, ">f8", 3, FLOATING_POINT="IEEE64"), links),
        (scidac(links), singles),
        (scidac(links, ">f8"), links),
        (milc(links), singles),
        (milc(links, ">"), singles),
        (milc(links, sites=np.random.default_rng(1).permutation(np.prod(EXTENTS))), singles),
        (ildg(links), links),
        (ildg(links, ">f4"), singles),
        (ildg(links, ">f4", bare=True), singles),
        (ildg(links, bare=True), links),
    ]:
        (tmp_path / "links").write_bytes(contents)
        assert np.array_equal(read_configuration(tmp_path / "links", EXTENTS).links, expected)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda links: flip(nersc(links)), "the checksum is"),
        (lambda links: flip(ildg(links)), "SciDAC checksum"),
        (lambda links: nersc(links)[:-4], "bytes of links"),
        (lambda links: ildg(links)[:-400], "cut short"),
        (lambda links: ildg(links, bare=True), "--extents"),
        (lambda links: ildg(links) * 2, "2 records"),
        (lambda links: nersc(links, DIMENSION_1=2, DIMENSION_2=4), "PLAQUETTE"),
        (lambda links: nersc(links, DIMENSION_1=3), "odd"),
        (lambda links: nersc(links, DIMENSION_4=None), "no DIMENSION_4"),
        (lambda links: nersc(links, DATATYPE="4D_SU2_GAUGE"), "DATATYPE"),
        (lambda links: nersc(links, CHECKSUM=None, FLOATING_POINT="IEEE32LITTLE"), "not unitary"),
        (lambda links: flip(nersc(links, "<f4", FLOATING_POINT="IEEE32")), "the checksum is"),
        (lambda links: flip(scidac(links)), "SciDAC checksum"),
        (lambda links: scidac(links, volume_format=1), "one part of a SciDAC file"),
        (lambda links: scidac(links, count=1), "0 records"),
        (lambda links: flip(milc(links)), "MILC checksum"),
        (lambda links: milc(links)[:50], "cut short"),
        (lambda links: milc(links)[:-4], "bytes of links"),
        (lambda links: milc(links, sites=np.zeros(np.prod(EXTENTS), int)), "each site once"),
        (lambda links: b"", "neither"),
    ],
)
def test_bad_configurations_are_refused_by_name(tmp_path, capsys, links, make, cause):
    (tmp_path / "links").write_bytes(make(links))
    assert main(["gauge", str(tmp_path / "links"), "-o", str(tmp_path / "out.h5")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out.h5").exists()
