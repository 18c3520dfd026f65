// SPDX-License-Identifier: MIT
// Types of the output engine, which needs no other package.
package topa_pkg;

  // What the part can do, and the choices that the architecture leaves open.
  typedef struct packed {
    logic [5:0]  phys_bits;     // MAXPHYADDR; at most AddrBits
    logic        multi_entry;   // a table may list more than one region (TOPA-18)
    logic [16:0] fifo_bytes;    // how much of the FIFO is used; 32 to FifoBytes
    logic [9:0]  early_pmi;     // bytes left at a single-entry INT (TOPA-19)
    logic [2:0]  prefetch;      // regions read beyond the one in use (TOPA-15)
    logic        pad_flush;     // a flush pads to a multiple of 16 bytes
    logic        rest_on_end;   // an exact fill can leave the index on END (OPEN-2)
    logic        stop_on_last;  // STOP leaves the offset at size - 1 (OPEN-1)
  } options_t;

  // TOPA-1
  typedef struct packed {
    logic [11:0] reserved63;
    logic [39:0] frame;
    logic [1:0]  reserved11;
    logic [3:0]  size;
    logic        reserved5;
    logic        stop;
    logic        reserved3;
    logic        intr;
    logic        reserved1;
    logic        is_end;
  } entry_t;

  // The next region of a walk, but for its address.
  typedef struct packed {
    logic       bad;     // the walk ends here with an operational error
    logic       linked;  // it follows an END, and is entry 0 of the table that END names
    logic       stop;
    logic       intr;
    logic [3:0] size;
  } region_t;

  // What a write brings about, once memory has it.
  typedef struct packed {
    logic fills;  // its region; the next write goes elsewhere
    logic intr;
    logic stop;
  } effects_t;

  // The offset of the last byte of a region (TOPA-2).
  function automatic logic [31:0] last_offset(logic [3:0] size);
    last_offset = ~(32'hffff_f000 << size);
  endfunction

endpackage
