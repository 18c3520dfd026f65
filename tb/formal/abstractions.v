// A rule for Yosys's techmap.
//
// The words of a large RAM become one word of any index, and the others read as anything. That
// allows more than the real memory does, so a proof about this holds for that.
(* techmap_celltype = "$mem_v2" *)
module one_word_memory (RD_CLK, RD_EN, RD_ARST, RD_SRST, RD_ADDR, RD_DATA, WR_CLK, WR_EN, WR_ADDR,
                        WR_DATA);
  parameter MEMID = "", SIZE = 0, OFFSET = 0, ABITS = 1, WIDTH = 1, INIT = 0;
  parameter RD_PORTS = 0, RD_CLK_ENABLE = 0, RD_CLK_POLARITY = 0, RD_TRANSPARENCY_MASK = 0;
  parameter RD_COLLISION_X_MASK = 0, RD_WIDE_CONTINUATION = 0, RD_CE_OVER_SRST = 0;
  parameter RD_ARST_VALUE = 0, RD_SRST_VALUE = 0, RD_INIT_VALUE = 0;
  parameter WR_PORTS = 0, WR_CLK_ENABLE = 0, WR_CLK_POLARITY = 0, WR_PRIORITY_MASK = 0;
  parameter WR_WIDE_CONTINUATION = 0;

  input RD_CLK, RD_EN, RD_ARST, RD_SRST, WR_CLK;
  input [ABITS-1:0] RD_ADDR, WR_ADDR;
  input [WIDTH-1:0] WR_EN, WR_DATA;
  output [WIDTH-1:0] RD_DATA;

  wire _TECHMAP_FAIL_ = SIZE < 64 || RD_PORTS != 1 || RD_CLK_ENABLE || WR_PORTS != 1;
  wire [1023:0] _TECHMAP_DO_ = "proc";
  wire [WIDTH-1:0] anything;
  reg [WIDTH-1:0] kept_q;
  wire [ABITS-1:0] kept_index;

  \$anyseq #(.WIDTH(WIDTH)) free (.Y(anything));
  \$anyconst #(.WIDTH(ABITS)) choice (.Y(kept_index));

  assign RD_DATA = RD_ADDR == kept_index ? kept_q : anything;
  always @(posedge WR_CLK)
    if (WR_ADDR == kept_index) kept_q <= kept_q & ~WR_EN | WR_DATA & WR_EN;
endmodule
