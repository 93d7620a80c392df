-- Ops in their originals' conventions, for ported code: indices start at 0, and ends are excluded.
require "kerf"
local ported = require("kerf.core").ported

return {
  tf = { split = ported["tf.split"] },
  xla = { slice = ported["xla.slice"] },
  numpy = { index = ported["numpy.index"] },
}
