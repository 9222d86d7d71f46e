"""Build an array on an element pattern from a file, and export its weights and its far field.

The pattern stands in for one of yours, from HFSS, CST, Feko or a range. Files go to ./workspace.
"""

import apab

with apab.Session() as session:
    single = session.call("pattern_compute", nx=1, ny=1, freq_hz="10 GHz")
    file = session.call("io_export", design=single, output_path="element.ffd")["output_path"]

    element = session.call("emtool_import_results", path=file)
    print(f"{file}: {element['peak_directivity_dbi']:.2f} dBi")

    array = session.call(
        "pattern_compute", nx=8, ny=8, freq_hz="10 GHz", steer_theta_deg=30, element=element
    )
    print(f"An 8 x 8 array of it, steered to 30 deg: {array['directivity_dbi']:.2f} dBi")
    for note in array["warnings"] + array["assumptions"]:
        print(f"  {note}")

    for name in ("weights.csv", "array.ffd"):
        print("Wrote", session.call("io_export", design=array, output_path=name)["output_path"])
