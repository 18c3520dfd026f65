// SPDX-License-Identifier: MIT
// The registers of topa_axi, which docs/axi.md describes.
package topa_axi_pkg;

  typedef enum logic [11:0] {
    REG_ID         = 12'h00,
    REG_PARAMS     = 12'h04,
    REG_CTL        = 12'h08,
    REG_STATUS     = 12'h0c,
    REG_BASE_LO    = 12'h10,
    REG_BASE_HI    = 12'h14,
    REG_MASK       = 12'h18,
    REG_OFFSET     = 12'h1c,
    REG_IRQ_STATUS = 12'h20,
    REG_IRQ_ENABLE = 12'h24,
    REG_STREAM     = 12'h28
  } register_e;

  // Why Error was set.
  typedef enum logic [1:0] {
    CAUSE_NONE,
    CAUSE_TABLE,  // a bad entry, or bad pointers
    CAUSE_READ,
    CAUSE_WRITE
  } cause_e;

endpackage
