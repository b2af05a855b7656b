import monkey


def test_random_gestures_break_nothing_and_closing_in_mid_solve_is_clean(shell, tmp_path):
    (folder := tmp_path / "files").mkdir()
    monkey.write_files(folder)
    monkey.Monkey(shell, folder, seed=1).play(400)
    shell.workspace.solve()
    shell.close_unasked()
    assert not any(workspace.live.busy for workspace in shell.workspaces)
