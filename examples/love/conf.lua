---@param settings table
function love.conf(settings)
  settings.window.title = "kerf in LÖVE"
  settings.window.width, settings.window.height = 512, 512
  settings.modules.audio, settings.modules.sound = false, false
end
