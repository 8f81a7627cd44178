def test_provided_file(script):
    """the best month in data/sales.csv"""
    assert script("data/sales.csv", stdin="north\n").stdout == "Region? May\n"


def test_other_file(script, tmp_path):
    """the best month in another file"""
    (tmp_path / "other.csv").write_text("region,month,sales\nwest,May,9\nwest,July,10\n")
    assert script(tmp_path / "other.csv", stdin="west\n").stdout == "Region? July\n"


def test_unknown_region(script):
    """an unknown region ends it with exit code 1, and no traceback"""
    done = script("data/sales.csv", stdin="moon\n")
    assert done.exit_code == 1
    assert "Traceback" not in done.stderr
