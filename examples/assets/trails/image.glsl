// The buffer holds floats above 1, which this brings into range.
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 light = texture(iChannel0, fragCoord / iResolution.xy).rgb;
    fragColor = vec4(sqrt(1.0 - exp(-light)), 1.0);
}
