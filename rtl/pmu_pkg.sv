// Types for the ports of pmu_top and for what its blocks share.
package pmu_pkg;

  // A canonical linear address, without its sign extension.
  typedef logic [47:0] ip_t;
  typedef logic [51:0] phys_t;

  // How a group of retired instructions ends.
  typedef enum logic [3:0] {
    FLOW_NONE,
    FLOW_NOT_TAKEN,
    FLOW_TAKEN,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_JUMP_INDIRECT,
    FLOW_CALL_INDIRECT,
    FLOW_RETURN,
    FLOW_FAR,
    FLOW_EVENT,  // an interrupt or fault strikes at the address behind the group
    FLOW_PTWRITE4,
    FLOW_PTWRITE8,
    FLOW_MOV_CR3
  } flow_e;

  typedef enum logic [1:0] {
    TAG_TABLE,
    TAG_TRACE,
    TAG_PEBS
  } mem_tag_e;

  // An MSR access lasts one cycle inside the design. Every block sees it, and the one that
  // owns the address answers in the same cycle.
  typedef struct packed {
    logic        pce;    // RDPMC is allowed: CR4.PCE, or CPL 0
    logic        rdpmc;  // addr is ECX
    logic        read;
    logic        write;
    logic [31:0] addr;
  } msr_req_t;

  // Bytes taken by the first `count` instructions of a group.
  function automatic logic [6:0] group_bytes(logic [31:0] lengths, logic [3:0] count);
    logic [31:0] sums;
    sums = lengths & 32'((64'd1 << {count, 2'b00}) - 64'd1);
    sums = (sums & 32'h0f0f_0f0f) + ((sums >> 4) & 32'h0f0f_0f0f);
    sums = sums + (sums >> 8);
    group_bytes = 7'(sums + (sums >> 16));
  endfunction

endpackage
