"""``read_log`` on damaged text: it is refused, or it gives no more steps than it has lines."""

import io
import warnings

import rlfast as rl


def seeds():
    return [
        b"state,action,reward,next_state\n1,0,-1.5,2\n2,1,1e3,1\n",
        b'\xef\xbb\xbfSteps\r\n\r\ns;a;r;sp;done\r\n"a;""b""";go;0,5;c;no\r\nc;go;2;;yes\r\n',
        b"episode\tobs\tact\trew\tnext_obs\ttruncated\n7\t(0, 1)\tup\t0\t(0, 0)\t1\n",
    ]


def read(data):
    with warnings.catch_warnings(action="ignore"):
        try:
            log = rl.read_log(io.BytesIO(data))
        except ValueError:
            return
    assert 0 < len(log) == log.summary().rows < len(data.splitlines())
