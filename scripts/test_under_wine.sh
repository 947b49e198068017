#!/bin/sh
# Install the built wheel into Windows CPython under Wine, and run the tests there.
# Arguments go to pytest. Needs wine, micromamba, uv and x86_64-w64-mingw32-gcc.
#
# WINE_TEST_DIR   where Python, its packages and the Wine prefix are kept between runs
# WINE_PYTHON     the Python version (default 3.12)
set -eu

checkout=$(cd "$(dirname "$0")/.." && pwd)
version=${WINE_PYTHON:-3.12}
cache=${WINE_TEST_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/filesystem-mcp-wine}
python=$cache/python-$version
# Wine 8 crashes on the WMI query that `platform` makes, and NumPy needs Microsoft's C runtime.
export WINEPREFIX="$cache/prefix" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,wbemprox=;ucrtbase=n,b"
unset PYTHONDONTWRITEBYTECODE # or each server that a test starts compiles all of its imports

for program in wine micromamba uv x86_64-w64-mingw32-gcc; do
    command -v "$program" >/dev/null || { echo "$0: $program is not installed" >&2; exit 1; }
done

mkdir -p "$cache"
wine winecfg -v win10 2>/dev/null
if [ ! -f "$python/bcryptprimitives.dll" ]; then
    micromamba create --yes --quiet --root-prefix "$cache/mamba" --prefix "$python" --platform win-64 \
        --override-channels --channel conda-forge "python=$version"
    # Wheels built with Rust need this function, which Wine 8 lacks.
    x86_64-w64-mingw32-gcc -shared -o "$python/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
C
fi

rm -rf "$cache/dist"
uv build --quiet --wheel --out-dir "$cache/dist" "$checkout"
wheel=$(echo "$cache"/dist/*.whl)
uv pip install --quiet --target "$python/Lib/site-packages" --python-version "$version" \
    --python-platform x86_64-pc-windows-msvc "$wheel[dev]" pip

# Python under Wine can't start on a Unix file or socket as a standard stream, so it is given pipes.
windows_python() {
    { : | wine "$python/python.exe" "$@" 2>&1 && echo 0 >"$cache/status" || echo $? >"$cache/status"; } | cat
    return "$(cat "$cache/status")"
}

# Only an installer that runs on Windows makes filesystem-mcp.exe.
cd "$cache/dist"
windows_python -m pip install --quiet --no-index --no-deps --force-reinstall --no-warn-script-location ./*.whl

# Wine serves this folder as a share, with no network involved.
mkdir -p "$WINEPREFIX/dosdevices/unc/wine/share"
export WINDOWS_SHARE='\\wine\share'
cd "$checkout"
windows_python -m pytest -p tests.wine -p no:cacheprovider -o timeout=600 -rfEs "$@"
