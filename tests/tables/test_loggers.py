"""Loggers' exports with several header rows. Each sample holds the same two channels."""

import pytest

from cosim import InputError

INCA = """ETASAsciiItemFile\trecord\tCrLf\tTab
sampleCount\t3
time\tair\\ETKC:1\tspeed\\CAN:1\t
f8\tf4\tf4\t
"s"\t"°F"\t"rpm"\t
0.0\t14.5\t2000\t
0.5\t15\t2100\t
1.0\t16\t2200\t
"""
CAMPBELL = """"TOA5","Rig","CR1000X","4711","CR1000X.Std.05","CPU:rig.CR1X","815","Fast"
"TIMESTAMP","RECORD","air","speed"
"TS","RN","°F","rpm"
"","","Avg","Min"
"2024-01-31 23:59:59.5",0,14.5,2000
"2024-01-31 24:00:00",1,15,2100
"2024-02-01 00:00:00.5",2,16,2200
"""
LABVIEW_FILE = """LabVIEW Measurement\t
Writer_Version\t2
Reader_Version\t2
Separator\tTab
Decimal_Separator\t.
X_Columns\t{}
Date\t2024/01/31
Time\t09:15:00.25
***End_of_Header***\t
"""
SEGMENT = """\t
Channels\t2\t\t
Samples\t3\t3\t
Y_Unit_Label\t°F\trpm\t
X_Dimension\tTime\tTime\t
X0\t0.0E+0\t0.0E+0\t
Delta_X\t0.500000\t0.500000\t
***End_of_Header***\t\t\t
X_Value\tair\tspeed\tComment
"""
ROWS = "0.0\t14.5\t2000\tdoor open\n0.5\t15\t2100\n1.0\t16\t2200\n"
LABVIEW = LABVIEW_FILE.format("One") + SEGMENT + ROWS
UNTIMED = LABVIEW_FILE.format("No") + SEGMENT + "\t14.5\t2000\n\t15\t2100\n"
EXPORTS = {
    "INCA": INCA,
    "INCA with devices": INCA.replace("f8\tf4\tf4", "\tETKC:1\tCAN:1"),
    "Campbell": CAMPBELL,
    "Campbell with few known units": CAMPBELL.replace('"speed"', '"speed","a","b"').replace('"rpm"', '"rpm","unitless","arb"').replace("00\n", "00,1,1\n"),
    "LabVIEW": LABVIEW,
    "LabVIEW with commas": LABVIEW.replace("\t", ","),
    "LabVIEW with decimal commas": LABVIEW.replace(".", ","),
    "LabVIEW without times": UNTIMED + "\t16\t2200\n",
    "LabVIEW in segments": UNTIMED + SEGMENT.replace("0.0E+0", "1.0E+0") + "\t16\t2200\n",
    "LabVIEW with a time for each": LABVIEW_FILE.format("Multi") + "Y_Unit_Label\t°F\t\trpm\nX_Value\tair\tX_Value\tspeed\tComment\n0\t14.5\t0\t2000\n0.5\t15\t0.5\t2100\n1\t16\t1\t2200\n",
    "units above the names": "s,°F,rpm\ntime,air,speed\n0,14.5,2000\n0.5,15,2100\n1,16,2200\n",
    "units in a comment above": "# s,°F,rpm\n\ntime,air,speed\n0,14.5,2000\n0.5,15,2100\n1,16,2200\n",
    "aligned, with a date": "Date Time air [°F] speed [rpm]\n2024-01-31 10:00:00 14.5 2000\n2024-01-31 10:00:00.5 15 2100\n2024-01-31 10:00:01 16 2200\n",
    "labelled units": "Unit,°F,rpm\nRate,2,2\ntime,air,speed\n0,14.5,2000\n0.5,15,2100\n1,16,2200\n",
}  # fmt: skip


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_is_read_with_its_units(table, export):
    read = table(EXPORTS[export].replace("\n", "\r\n").encode("cp1252"))
    assert (read.unit("air"), read.unit("speed")) == ("°F", "rpm")
    assert read.series("air").values.tolist() == [14.5, 15, 16]
    assert read.series("speed").values.tolist() == [2000, 2100, 2200]
    assert read.series("speed").times.tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("names", ["stamp,T1,T2", "Zeit,N,V", "t,T,H"])
def test_names_below_a_row_of_groups_are_no_units(table, names):
    assert table(f"When,Left,Right\n{names}\n0,1,2\n").names == tuple(names.split(","))


def test_an_aligned_name_may_hold_a_space(table):
    assert table("time  T amb  N\n0  1  5\n10  2  6\n").names == ("time", "T amb", "N")


def test_aligned_numbers_are_no_date(table):
    assert table("time  T  N\n0  1  5\n10  2  6\n").numbers("T").tolist() == [1, 2]


def test_units_that_are_unknown_are_kept(table):
    read = table("time;p;T\nsec;bar über;Grad Celsius\n0;1;2\n")
    assert (read.unit("p"), read.unit("T")) == ("bar über", "Grad Celsius")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LABVIEW.replace("2100", "x"), ":20: in column 'speed'"),
        (LABVIEW.replace("\t16\t2200", "\t1"), ":21: this row has 2 cells"),
        (LABVIEW.replace("\tTime\tTime", "\tFrequency\tFrequency"), "no unit of time"),
        (LABVIEW + SEGMENT.replace("rpm", "Hz") + ROWS, ":30: this segment has other channels"),
        (UNTIMED.replace("0.500000\t\n", "0.25\t\n"), "share no Delta_X"),
        (CAMPBELL.replace("2100", "-7999"), ":6: .*mark for no value"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_export_is_refused_for_the_right_reason(table, content, message):
    with pytest.raises(InputError, match=message):
        table(content).series("speed")
