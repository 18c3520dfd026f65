/* One Verilated topa_axi, with its assertions on. */
#ifndef TB_AXI_MODEL_H
#define TB_AXI_MODEL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define AXI_INPUTS(PORT)       \
	PORT(rst_ni)           \
	PORT(s_axis_tvalid_i)  \
	PORT(s_axis_tdata_i)   \
	PORT(s_axis_tkeep_i)   \
	PORT(s_axil_awvalid_i) \
	PORT(s_axil_awaddr_i)  \
	PORT(s_axil_wvalid_i)  \
	PORT(s_axil_wdata_i)   \
	PORT(s_axil_wstrb_i)   \
	PORT(s_axil_bready_i)  \
	PORT(s_axil_arvalid_i) \
	PORT(s_axil_araddr_i)  \
	PORT(s_axil_rready_i)  \
	PORT(m_axi_awready_i)  \
	PORT(m_axi_wready_i)   \
	PORT(m_axi_bvalid_i)   \
	PORT(m_axi_bid_i)      \
	PORT(m_axi_bresp_i)    \
	PORT(m_axi_arready_i)  \
	PORT(m_axi_rvalid_i)   \
	PORT(m_axi_rid_i)      \
	PORT(m_axi_rdata_i)    \
	PORT(m_axi_rresp_i)    \
	PORT(m_axi_rlast_i)

#define AXI_OUTPUTS(PORT)      \
	PORT(s_axis_tready_o)  \
	PORT(trace_active_o)   \
	PORT(s_axil_awready_o) \
	PORT(s_axil_wready_o)  \
	PORT(s_axil_bvalid_o)  \
	PORT(s_axil_bresp_o)   \
	PORT(s_axil_arready_o) \
	PORT(s_axil_rvalid_o)  \
	PORT(s_axil_rdata_o)   \
	PORT(s_axil_rresp_o)   \
	PORT(m_axi_awvalid_o)  \
	PORT(m_axi_awid_o)     \
	PORT(m_axi_awaddr_o)   \
	PORT(m_axi_awlen_o)    \
	PORT(m_axi_awsize_o)   \
	PORT(m_axi_awburst_o)  \
	PORT(m_axi_awcache_o)  \
	PORT(m_axi_awprot_o)   \
	PORT(m_axi_wvalid_o)   \
	PORT(m_axi_wdata_o)    \
	PORT(m_axi_wstrb_o)    \
	PORT(m_axi_wlast_o)    \
	PORT(m_axi_bready_o)   \
	PORT(m_axi_arvalid_o)  \
	PORT(m_axi_arid_o)     \
	PORT(m_axi_araddr_o)   \
	PORT(m_axi_arlen_o)    \
	PORT(m_axi_arsize_o)   \
	PORT(m_axi_arburst_o)  \
	PORT(m_axi_arcache_o)  \
	PORT(m_axi_arprot_o)   \
	PORT(m_axi_rready_o)   \
	PORT(irq_o)

struct axi_ports {
#define PORT_VALUE(name) uint64_t name;
	AXI_INPUTS(PORT_VALUE)
	AXI_OUTPUTS(PORT_VALUE)
#undef PORT_VALUE
};

struct axi_parameters {
	unsigned addr_bits, fifo_bytes, max_beats, max_outstanding, id, cache, prot;
};

extern const struct axi_parameters axi_parameters;

struct axi_model;

/* Every register starts with a value drawn from @seed. */
struct axi_model *axi_model_create(uint64_t seed);
void axi_model_destroy(struct axi_model *model);
/* One rising edge. No output depends on an input, so the outputs hold for the whole next cycle. */
void axi_model_clock(struct axi_model *model, struct axi_ports *ports);

#ifdef __cplusplus
}
#endif

#endif
