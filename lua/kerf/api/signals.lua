---@meta

--- Signals
---
--- A complex value is a last axis of 2: the real part, then the imaginary one. An `axis` does not count that one. The
--- transforms are NumPy's, for any length, and take `{ out = t }`. Floats of up to 32 bits give `f32`, and all else
--- `f64`. `audio` is what `require "kerf.audio"` gives.

---@class kerf.Tensor
local t = {}

local audio = {}

--- The spectrum of real values: from `n` of them along the axis, the first `n // 2 + 1` complex ones.
---
---     kerf.tensor { 1, 2, 4, 3 }:rfft() --> {{10, 0}, {-3, 1}, {0, 0}}
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:rfft(axis, options) end

--- The `n` real values that have this spectrum. It undoes `rfft`, and cuts the spectrum or adds zeros to fit.
---
---     kerf.tensor { 1, 2, 4, 3 }:rfft():irfft(4) --> {1, 2, 4, 3}
---@param n kerf.Size
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:irfft(n, axis, options) end

---@class kerf.FftOptions: kerf.OutOptions
---@field inverse? boolean # undoes the transform, and so divides by the length

--- The discrete Fourier transform of complex values.
---
---     kerf.tensor { { 1, 0 }, { 0, 2 } }:fft() --> {{1, 2}, {1, -2}}
---@param axis? integer
---@param options? kerf.FftOptions
---@return kerf.Tensor
function t:fft(axis, options) end

--- Sound at another rate, along axis 1, as `scipy.signal.resample_poly` gives it. Floats keep their dtype. Integers
--- give `f64`, and are not scaled.
---
---     require("kerf.audio").resample(kerf.zeros({ 441, 2 }, "f32"), 44100, 16000) --> f32[160, 2]
---@param samples kerf.Tensor
---@param from integer
---@param to integer
---@return kerf.Tensor
function audio.resample(samples, from, to) end

---@class kerf.SpectrogramOptions
---@field size integer # the samples in a frame
---@field hop integer # the samples from one frame to the next

--- The power at each frequency in each frame of one channel. As in `torch.stft`, frames are centred on their samples,
--- and the ends are reflected. The window is a periodic Hann.
---
---     require("kerf.audio").spectrogram(kerf.zeros { 1600 }, { size = 400, hop = 160 }) --> f64[11, 201]
---@param samples kerf.Tensor
---@param options kerf.SpectrogramOptions
---@return kerf.Tensor
function audio.spectrogram(samples, options) end

---@class kerf.MelbankOptions
---@field rate integer # samples in a second
---@field size integer # the spectrogram's
---@field mels integer # how many bands

--- The matrix that takes a spectrogram to mel bands, with Slaney's scale and norm.
---
---     require("kerf.audio").melbank { rate = 16000, size = 400, mels = 80 } --> f32[201, 80]
---@param options kerf.MelbankOptions
---@return kerf.Tensor
function audio.melbank(options) end
