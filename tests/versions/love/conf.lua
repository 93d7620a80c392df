function love.conf(settings)
  for _, name in ipairs { "window", "graphics", "audio", "joystick" } do settings.modules[name] = false end
end

function love.errorhandler(message)
  print(debug.traceback(tostring(message)))
  os.exit(1)
end
