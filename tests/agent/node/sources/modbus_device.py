"""A pymodbus device with the units 1 and 3. Usage: modbus_device.py tcp HOST PORT | rtu LINK

For RTU it makes LINK the far end of a serial line, out of two pseudo-terminals.
"""
import os
import select
import struct
import sys
import threading
import tty

from pymodbus.datastore import ModbusSequentialDataBlock, ModbusServerContext, ModbusSlaveContext
from pymodbus.server import StartSerialServer, StartTcpServer
from pymodbus.transaction import ModbusRtuFramer


def block(layout, *values):
    packed = struct.pack(layout, *values)
    return ModbusSequentialDataBlock(0, list(struct.unpack(f">{len(packed) // 2}H", packed)))


def unit(number):
    return ModbusSlaveContext(
        ir=block(">fd", 230.1, -0.125),
        hr=block(">hIHHq", -2301, 4_000_000_000, 1, 2, -number),
        co=ModbusSequentialDataBlock(0, [False, True]),
        zero_mode=True,
    )


def carry(one, other):
    while True:
        for end in select.select([one, other], [], [])[0]:
            os.write(other if end == one else one, os.read(end, 256))


context = ModbusServerContext({1: unit(1), 3: unit(3)}, single=False)
if sys.argv[1] == "tcp":
    StartTcpServer(context=context, address=(sys.argv[2], int(sys.argv[3])), allow_reuse_address=True)
else:
    (near, near_line), (far, far_line) = os.openpty(), os.openpty()
    tty.setraw(near_line)
    tty.setraw(far_line)
    os.symlink(os.ttyname(far_line), sys.argv[2])
    threading.Thread(target=carry, args=(near, far), daemon=True).start()
    StartSerialServer(context=context, framer=ModbusRtuFramer, port=os.ttyname(near_line), baudrate=9600)
